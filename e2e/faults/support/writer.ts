import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { holder, newSpace, noise, replay, request, secret } from '../../api/support/requests.ts'
import { journalOf, uploadOf, usage } from '../../usage/team.ts'

const rowsPerUpload = 20

/**
 * Someone who shares, pushes, comments and uploads, and remembers all of it. As real clients do, it repeats a write
 * whose outcome is among `passing`, so in the end each must be stored exactly once.
 */
export class Writer {
  acknowledged = 0
  repeated = 0
  spaces = []
  journal = journalOf(randomUUID())
  #uploadedLines = 0

  constructor(team, passing = ['no answer', '503 unavailable']) {
    this.team = team
    this.passing = passing
  }

  async space(bytes = 2000) {
    const [maintainer, key, payloadCiphertext] = [secret(), randomUUID(), noise(bytes)]
    const body = newSpace({ maintainer, payloadCiphertext })
    const { spaceId } = await this.#send(() => replay(this.team, key, body), '201')
    this.spaces.push({ link: holder(this.team, spaceId, maintainer), revisions: [payloadCiphertext], comments: [] })
  }

  async revision(bytes = 20_000) {
    const { link, revisions } = this.spaces.at(-1)
    const body = { payloadCiphertext: noise(bytes), expectedRevision: revisions.length + 1 }
    // A conflict says that an earlier try was stored. `verify` shows whether it was.
    await this.#send(() => link.post('/revisions', body), '201', '409 conflict')
    revisions.push(body.payloadCiphertext)
  }

  async comment() {
    const { link, comments } = this.spaces.at(-1)
    const body = { ciphertext: noise(200), requestId: randomUUID() }
    const { comment } = await this.#send(() => link.post('/comments', body), '201')
    comments.push([comment.id, body.ciphertext])
  }

  async upload() {
    const { lines } = this.journal
    lines.push(...Array.from({ length: rowsPerUpload }, () => usage(1)))
    const sent = { capability: this.team.deviceToken, body: uploadOf(this.journal, this.#uploadedLines) }
    const { throughLine } = await this.#send(() => request(`${this.team.url}/api/collector/uploads`, sent), '200')
    expect(throughLine, 'the last line of a journal that the server has').toBe(lines.length)
    this.#uploadedLines = lines.length
  }

  async everyKind() {
    for (const kind of ['space', 'revision', 'comment', 'upload']) await this[kind]()
  }

  async #send(attempt, ...accepted) {
    for (;;) {
      const { outcome, body } = await attempt().catch(() => ({ outcome: 'no answer' }))
      if (!this.passing.includes(outcome)) {
        expect(accepted).toContain(outcome)
        this.acknowledged++
        return body
      }
      this.repeated++
      await sleep(100)
    }
  }

  /** Reads back all that was acknowledged. Each row has one token, so the report counts them. */
  async verify() {
    for (const { link, revisions, comments } of this.spaces) {
      const { outcome, body } = await link.get('/changes')
      expect(outcome).toBe('200')
      expect(body.space.latestRevision).toBe(revisions.length)
      expect(body.comments.map(({ id, ciphertext }) => [id, ciphertext]).sort()).toEqual(comments.toSorted())
      for (const [index, sent] of revisions.entries()) {
        const stored = (await link.get(`/revisions/${index + 1}`)).body.revision?.payloadCiphertext
        expect(stored === sent, `revision ${index + 1} is as it was sent`).toBe(true)
      }
    }
    if (this.#uploadedLines === 0) return
    const { total } = await this.team.owner.report({ project: this.journal.name })
    expect(total.totals.tokens.value).toBe(this.#uploadedLines - 1)
  }
}

/** PostgreSQL's own check of every table and index, where its `amcheck` is installed. Resolves to how many. */
export async function expectSoundDatabase(sql) {
  const [{ unaccounted }] = await sql`
    select bytes - (select coalesce(sum(stored_bytes), 0) from spaces) - 512 * (select count(*) from share_attempts)
      as unaccounted
    from plan_storage`
  expect(Number(unaccounted)).toBe(0)
  if ((await sql`select from pg_available_extensions where name = 'amcheck'`).length === 0) return 0
  await sql`create extension if not exists amcheck`
  const ours = (kind, method) => sql`
    select pg_class.oid from pg_class join pg_am on pg_am.oid = relam
    where relnamespace = 'public'::regnamespace and relkind = ${kind} and amname = ${method}`
  const tables = await ours('r', 'heap')
  for (const { oid } of tables) {
    expect([...(await sql`select msg from verify_heapam(${oid}::oid, check_toast => true)`)]).toEqual([])
  }
  const indexes = await sql`select bt_index_check(oid, true) from (${ours('i', 'btree')}) as indexes`
  return tables.length + indexes.length
}
