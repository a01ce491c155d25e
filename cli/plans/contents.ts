import type { Reason } from '../../client/plans/boundary.ts'
import { maxImageBytes } from '../../client/plans/local-images.ts'
import type { PlanContents } from '../../client/plans/local-plan.ts'
import { counted } from '../../protocol/counted.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { printNote } from '../terminal.ts'

const headings: Record<Reason, string> = {
  missing: 'Missing',
  outside: "Left behind, outside the repository or the Plan's folder",
  hidden: 'Left behind, hidden',
  ignored: 'Left behind, ignored',
  not_markdown: 'Left behind, neither Markdown nor an image that the Plan shows',
  not_an_image: 'Left behind, not an image',
  too_large: `Left behind, over ${formatBytes(maxImageBytes)}`,
  linked_folder: 'Left behind, a symlink to a folder',
  bad_name: 'Left behind, named in a way that not every system allows',
  old_server: 'Left behind, since this server stores no images',
}

// A folder may hold thousands of files that were never meant to go.
const maxOtherFiles = 10

/** Prints the list as a note, and returns what `--json` adds. A lone file without images has neither. */
export function printContents(contents: PlanContents): PlanContents | undefined {
  const text = contentsText(contents)
  if (!text) return undefined
  printNote(text)
  return contents
}

/** Lists what went into a Plan and what stayed behind. It is empty for a lone file without images. */
export function contentsText({ files, images, leftOut }: PlanContents): string {
  const list = (heading: string, paths: string[]): string[] =>
    paths.length > 0 ? [`${heading}:`, ...paths.map((path) => `  ${path}`)] : []
  const stayed = Object.entries(headings).flatMap(([reason, heading]) => {
    const paths = leftOut.filter((entry) => entry.reason === reason).map(({ path }) => path)
    const more = reason === 'not_markdown' ? paths.splice(maxOtherFiles).length : 0
    return list(heading, more > 0 ? [...paths, `and ${more} more`] : paths)
  })
  const went = files.length > 1 || stayed.length > 0 ? list(counted(files.length, 'file'), files) : []
  return [...went, ...list(counted(images.length, 'image'), images), ...stayed].join('\n')
}
