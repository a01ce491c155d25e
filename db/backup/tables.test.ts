import { readdirSync } from 'node:fs'
import { getTableName, isTable } from 'drizzle-orm'
import { expect, test } from 'vitest'
import { incidentalTables, tableRules } from './tables.ts'

test('every table says how it is backed up and restored, in db/backup/tables.ts', async () => {
  const modules = await Promise.all(readdirSync('db/schema').map((file) => import(`../schema/${file.slice(0, -3)}.ts`)))
  const declared = modules.flatMap(Object.values).filter(isTable).map(getTableName)
  expect(Object.keys(tableRules).sort()).toEqual(declared.sort())
  expect(declared).toEqual(expect.arrayContaining(incidentalTables))
})
