import { Failure } from '../../protocol/errors.ts'
import { aboutSelection, type Subject } from '../../protocol/review/compose.ts'
import type { DocFile, PlanDocument } from '../../protocol/review/document.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import { spanOfLine } from '../../protocol/review/source-map.ts'
import type { Target } from '../target.ts'
import { readOnDisk } from './on-disk.ts'
import { fetchReviewState } from './review.ts'

/** The subject of a comment on a line of the file on this laptop or, if a link named the Plan, of its latest revision. */
export async function aboutLine(target: Target, line: number, path: string | undefined): Promise<Subject> {
  const state = await fetchReviewState(target)
  const { latestRevision } = state.space
  const document = parsePlan(state.file.body)
  const file = fileNamed(document, path)
  const { preface, source } = (await readOnDisk(target, file.path)) ?? {
    preface: file.path ? '' : state.file.preface,
    source: file.source,
  }
  const refusal = (cause: string): Failure =>
    new Failure('no_such_line', `Line ${line} ${cause}. Choose another, or leave out --line.`)
  const [lines, shared] = [source.replace(/\n$/, '').split('\n'), file.source.split('\n')]
  const index = line - preface.split('\n').length
  const text = lines[index]
  if (text === undefined) throw refusal(index < 0 ? 'is front matter' : 'is past the end of the file')
  // Edits that have not been pushed may have moved the line.
  const isUnique = shared.indexOf(text) === shared.lastIndexOf(text)
  const sharedIndex = shared[index] === text ? index : isUnique ? shared.indexOf(text) : -1
  if (sharedIndex < 0 && text.trim()) throw refusal(`has changed since revision ${latestRevision}, which reviewers see`)
  const span = spanOfLine(document, file, sharedIndex + 1)
  if (!span) throw refusal('has no words')
  return aboutSelection(document, latestRevision, span)
}

function fileNamed({ files }: PlanDocument, given: string | undefined): DocFile {
  const name = given?.replaceAll('\\', '/')
  // The path may be given from the Plan's folder, or from a folder above it.
  const endings = files
    .filter(({ path }) => `/${name}`.endsWith(`/${path}`))
    .sort((a, b) => b.path.length - a.path.length)
  const file = files.length === 1 && (!given || !files[0]?.path) ? files[0] : endings[0]
  if (file) return file
  const paths = files.slice(0, 10).map(({ path }) => path)
  throw new Failure('no_such_file', `Name one of the Plan's files with --file, such as: ${paths.join(', ')}`)
}
