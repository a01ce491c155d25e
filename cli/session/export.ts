import { readFile, stat } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { writeAtomically } from '../../client/atomic-file.ts'
import type { ContentOptions } from '../../client/session/redact.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import type { Session } from '../../protocol/session/model.ts'
import type { Output } from '../terminal.ts'
import { chooseTranscript } from './choose.ts'
import { openRedaction, showPreview } from './preview.ts'

type Writer = (session: Session, buildFolder: string) => Promise<string>

interface Format {
  write: Writer
  wrote(text: string): boolean
}

const slot = '<script type="application/json" id="session">'
const lastLine = '\nExported by Planhouse.\n'

const toHtml: Writer = async (session, buildFolder) => {
  const page = await readFile(join(buildFolder, 'web', 'session-export.html'), 'utf8')
  return page.replace(`${slot}</script>`, () => `${slot}${JSON.stringify(session).replaceAll('<', '\\u003c')}</script>`)
}
const toMarkdown: Writer = async (session) => (await import('./markdown.ts')).sessionMarkdown(session) + lastLine
const toJson: Writer = async (session) => `${JSON.stringify(session, null, 2)}\n`

/** `wrote` tells an earlier export, which can be made again, from a file of the user's. */
const html: Format = { write: toHtml, wrote: (text) => text.includes(slot) }
const markdown: Format = { write: toMarkdown, wrote: (text) => text.endsWith(lastLine) }
const json: Format = { write: toJson, wrote: (text) => /^\{\n {2}"header": \{\n {4}"name"/.test(text) }

const formats = new Map([
  ['.html', html],
  ['.htm', html],
  ['.md', markdown],
  ['.markdown', markdown],
  ['.json', json],
])

/** Of the two paths, the transcript's may be left out. */
export async function exportSession(
  paths: (string | undefined)[],
  options: ContentOptions & { overwrite?: boolean; last?: boolean },
  buildFolder: string,
): Promise<Output> {
  const [out, named] = paths.filter((path) => path !== undefined).reverse()
  if (out === undefined) throw new Failure('bad_option', 'Name the file to write, such as session.html.')
  const format = formats.get(extname(out).toLowerCase())
  if (!format) throw new Failure('bad_option', `${out} must end in .html, .md or .json, which chooses the format.`)
  const path = await chooseTranscript(named, options)
  if (await isSameFile(path, out))
    throw new Failure('bad_option', `${out} is the file to read. Give another name to write.`)
  if (!options.overwrite && (await holdsOtherText(out, format)))
    throw new Failure('would_overwrite', `${out} exists, and is no export. Name another file, or add --overwrite.`)
  const session = showPreview(await openRedaction(path, options), options)
  const text = await format.write(session, buildFolder)
  await writeAtomically(out, text).catch((error) => {
    const cause = hasCode(error, 'ENOENT') ? 'its folder does not exist' : messageOf(error)
    throw new Failure('unwritable_file', `Cannot write ${out}: ${cause}.`)
  })
  const { redacted, leftOut } = session.header
  return { json: { file: out, redacted, leftOut }, text: `Wrote ${out}.` }
}

async function holdsOtherText(path: string, { wrote }: Format): Promise<boolean> {
  return readFile(path, 'utf8').then(
    (text) => text !== '' && !wrote(text),
    (error) => !hasCode(error, 'ENOENT'),
  )
}

async function isSameFile(...paths: [string, string]): Promise<boolean> {
  const [a, b] = await Promise.all(paths.map((path) => stat(path, { bigint: true }).catch(() => undefined)))
  return Boolean(a && b && a.dev === b.dev && a.ino === b.ino)
}
