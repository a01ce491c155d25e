import { join } from 'node:path'
import * as v from 'valibot'
import { Connected } from '../protocol/team/connect.ts'
import { readState, writeState } from './state-file.ts'

const Connection = v.object({ server: v.string(), ...Connected.entries })
export type Connection = v.InferOutput<typeof Connection>

const pathIn = (home: string): string => join(home, 'connection.json')

/** Reads what `planhouse connect` saved. Its token may be sent to its server and to no other. */
export function readConnection(home: string): Promise<Connection | undefined> {
  return readState(pathIn(home), Connection)
}

export function saveConnection(home: string, connection: Connection): Promise<void> {
  return writeState(pathIn(home), connection)
}
