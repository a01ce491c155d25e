// Laptops that the bench plays over HTTP, because hundreds of real collectors would not fit on one machine.
import { readFileSync } from 'node:fs'
import { brotliCompressSync, constants } from 'node:zlib'
import { MadeUpJournal } from '../../../cli/demo/made-up-journal.ts'
import type { Sql } from '../../../db/connection.ts'
import { digest } from '../../../protocol/hashes.ts'
import type { Connected } from '../../../protocol/team/connect.ts'
import { RowPacker } from '../../../protocol/usage/packed-rows.ts'
import type { DeviceStatus, Upload } from '../../../protocol/usage/uploads.ts'
import { tempFolder } from '../../support/cleanup.ts'
import { fetchJson, type Owner } from './owner.ts'

export interface Laptop {
  deviceId: string
  personId: string
  token: string
}

export async function connectPlayedLaptop(owner: Owner, url: string, personName: string): Promise<Laptop> {
  const body = JSON.stringify({ invite: await owner.invite(personName), personName, deviceName: 'laptop' })
  const { device, person, token } = await fetchJson<Connected>(`${url}/api/collector/connect`, { method: 'POST', body })
  return { deviceId: device.id, personId: person.id, token }
}

const executionsInUpload = 3
const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

/** What a collector sends in a busy minute: a few executions in one of its person's Projects, and then its status. */
export interface Minute {
  tokens: number
  send(url: string): Promise<void>
}

export async function prepareMinutes(sql: Sql, laptops: Laptop[]): Promise<Minute[]> {
  const known = await sql<{ personId: string; name: string; folder: string }[]>`
    select person_id, journals.name, folder from journals join projects on projects.id = project_id`
  const root = tempFolder()
  return laptops.map(({ token, personId }, index) => {
    const [first, ...others] = known.flatMap(({ personId: id, ...journal }) => (id === personId ? journal : []))
    if (!first) throw new Error("A laptop's person has no Project")
    const journal = new MadeUpJournal(root, {
      name: first.name,
      seed: 9000 + index,
      startsAt: Date.now(),
      turns: 6,
      calls: 6,
    })
    for (let count = 0; count < executionsInUpload; count++) journal.work(0)
    journal.flush()
    const lines = readFileSync(journal.file, 'utf8').trimEnd().split('\n')
    const packer = new RowPacker()
    for (const [index, line] of lines.entries()) packer.add(JSON.parse(line), index + 1)
    const history = digest(lines[0] ?? '')
    const upload: Upload = { ...first, history, afterLine: 0, throughLine: lines.length, damaged: [], ...packer.packed }
    const body = brotliCompressSync(JSON.stringify(upload), fastest)
    const state = { state: 'readable', tornTail: false, recording: true, isReadToEnd: true } as const
    const journals = [{ ...first, history }, ...others].map((it) => ({ ...it, ...state }))
    const status: DeviceStatus = { collectorVersion: 'bench', journals }
    const headers = { authorization: `Bearer ${token}` }
    return {
      tokens: journal.tokens,
      async send(url) {
        const post = (route: string, request: RequestInit) =>
          fetchJson(`${url}/api/collector/${route}`, { method: 'POST', ...request })
        await post('uploads', { headers: { ...headers, 'content-encoding': 'br' }, body })
        await post('status', { headers, body: JSON.stringify(status) })
      },
    }
  })
}
