import { randomBytes } from 'node:crypto'
import { inject } from 'vitest'
import { connect } from '../../db/connection.ts'
import { atEnd } from './cleanup.ts'

async function administer(statement) {
  const sql = connect(inject('postgresUrl'), { max: 1, query_timeout: 0 })
  await sql.unsafe(statement).finally(() => sql.end())
}

/** The URL of a new, empty database. */
export async function createDatabase() {
  const name = `planhouse_test_${randomBytes(6).toString('hex')}`
  await administer(`create database ${name}`)
  atEnd(() => administer(`drop database ${name} with (force)`))
  const url = new URL(inject('postgresUrl'))
  url.pathname = name
  return url.href
}
