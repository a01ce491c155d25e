import { join } from 'node:path'
import { connect } from '../../db/connection.ts'
import { holder } from '../api/support/requests.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { OldDatabase } from './old-database.ts'

export const defaultName = 'runwield-shared-spaces.sqlite'

export const oldDatabase = (schema?: number) => new OldDatabase(join(tempFolder(), defaultName), schema)

/** The owner of a running server, and the holders of its old links. */
export function around(server) {
  const sql = connect(server.env.DATABASE_URL, { max: 1 })
  atEnd(() => sql.end())
  return {
    sql,
    owner: createLaptop(server.env),
    reviewer: (space) => holder(server, space.id, space.reviewer),
    maintainer: (space) => holder(server, space.id, space.maintainer),
  }
}
