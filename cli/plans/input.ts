import { readMarkdownStream } from '../../client/plans/local-file.ts'
import { standardInput } from '../../client/plans/local-plan.ts'
import { Failure } from '../../protocol/errors.ts'
import { oneLine } from '../terminal.ts'

const maxTitleLength = 200

/** What `share` and `push` take besides their paths: the text on standard input if that is named, and a title. */
export async function readInput(
  paths: string[],
  flags: { title?: string },
): Promise<{ text?: string; title?: string }> {
  const title = flags.title === undefined ? undefined : oneLine(flags.title)
  if (title === '' || (title?.length ?? 0) > maxTitleLength) {
    throw new Failure('bad_option', `--title takes 1 to ${maxTitleLength} characters.`)
  }
  if (!paths.includes(standardInput)) return { title }
  if (paths.length > 1) throw new Failure('bad_option', '"-" stands for standard input, and goes with no other path.')
  if (process.stdin.isTTY) throw new Failure('bad_option', '"-" stands for standard input. Pipe the Markdown into it.')
  return { title, text: await readMarkdownStream(process.stdin, 'Standard input') }
}
