import type { ContentOptions } from '../../client/session/redact.ts'
import { prepareShare, type ReadyShare, type SharedSession } from '../../client/session/share.ts'
import { Failure } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import { parseExpiry } from '../durations.ts'
import { localTime } from '../team/format.ts'
import { ask, canAsk, type Output, printNote } from '../terminal.ts'
import { chooseTranscript } from './choose.ts'
import { openRedaction, showPreview } from './preview.ts'

interface ShareOptions extends ContentOptions {
  server?: string
  expires: string
  yes?: boolean
  last?: boolean
}

export async function share(named: string | undefined, options: ShareOptions): Promise<Output> {
  const expiresAt = parseExpiry(options.expires, new Date())?.toISOString()
  const path = await chooseTranscript(named, options)
  const redaction = await openRedaction(path, options)
  for (;;) {
    const prepared = await prepareShare(clientContext(), showPreview(redaction, options), {
      ...options,
      path,
      expiresAt,
    })
    if ('url' in prepared) return present(prepared, `${path} is already shared.`)
    const until = expiresAt ? localTime(expiresAt) : 'you unshare it'
    printNote(`\n${formatBytes(prepared.bytes)} will go to ${prepared.server}, encrypted, until ${until}.`)
    printNote(`No scan finds every secret. To read it first: planhouse session export ${shellWord(path)} check.html`)
    const numbers = options.yes ? [] : await askToShare(redaction.findings.length)
    if (numbers.length === 0) return present(await send(prepared, path), 'Shared.')
    for (const [index, { finding }] of redaction.findings.entries()) {
      if (numbers.includes(index + 1)) finding.isRemoved = !finding.isRemoved
    }
    printNote('')
  }
}

/** Returns the numbers of the findings to switch, or none if the user agrees to share. */
async function askToShare(count: number): Promise<number[]> {
  if (!canAsk()) throw new Failure('needs_consent', 'Nothing was shared: there is no terminal to ask at. Add --yes.')
  const answer = await ask(`${count ? 'Type numbers to switch them between removed and left.\n' : ''}Share it? [y/N] `)
  if (/^y(es)?$/i.test(answer)) return []
  if (!/^\d[\d, ]*$/.test(answer)) throw new Failure('declined', 'Stopped. Nothing was shared.')
  const numbers = answer.match(/\d+/g)?.map(Number) ?? []
  if (numbers.every((number) => number >= 1 && number <= count)) return numbers
  printNote(`The list has ${count} entries.`)
  return askToShare(count)
}

async function send(prepared: ReadyShare, path: string): Promise<SharedSession> {
  const interruption = new AbortController()
  const interrupt = (): void => interruption.abort(new Failure('declined', 'Stopped.'))
  const onRetry = (isRateLimit: boolean): void =>
    printNote(isRateLimit ? "Waiting for the server's limit on writes…" : 'The server did not answer. Trying again…')
  process.on('SIGINT', interrupt)
  const shared = await prepared
    .send({ signal: interruption.signal, onRetry })
    .finally(() => process.off('SIGINT', interrupt))
  if (shared.earlierUrl)
    printNote(`What ${path} held before stays shared. To remove it: planhouse unshare ${shellWord(shared.earlierUrl)}`)
  if (shared.unfinishedOn)
    printNote(`An unfinished upload may be left on ${shared.unfinishedOn}. It cannot be read without a link.`)
  return shared
}

function present({ url, expiresAt }: SharedSession, outcome: string): Output {
  const until = expiresAt ? ` until ${localTime(expiresAt)}` : ''
  printNote(`${outcome} Anyone with this link can read and comment${until}. "planhouse unshare" removes it.`)
  return { json: { url, expiresAt }, text: url }
}
