// Every transaction takes its locks in this order, so that none can deadlock with another:
// person, device, history, Project, destination. Several Projects are locked in the order of their ids.
//
// A person's uploads share an advisory lock, because PostgreSQL grants those in the order asked for. A shared
// lock on the person's row would let overlapping uploads keep that person's removal waiting for as long as they last.
import type { Transaction } from '../connection.ts'

const personLocks = 0x70657273
const historyLocks = 0x68697374

/** A person's uploads run side by side, but the uploads of one history take turns, whoever sends them. */
export async function lockForUpload(tx: Transaction, personId: string, history: string): Promise<void> {
  await tx.batch([
    tx`select pg_advisory_xact_lock_shared(${personLocks}, hashtext(${personId}))`,
    tx`select pg_advisory_xact_lock(${historyLocks}, hashtext(${history}))`,
  ])
}

/** Waits for the person's uploads that are under way, and holds back the next ones until the transaction ends. */
export async function lockOutUploads(tx: Transaction, personId: string): Promise<void> {
  await tx`select pg_advisory_xact_lock(${personLocks}, hashtext(${personId}))`
}

export async function lockProjects(tx: Transaction, ids: string[]): Promise<void> {
  await tx`select from projects where id = any(${ids}::uuid[]) order by id for no key update`
}
