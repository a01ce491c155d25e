// Reads what a user names as one Plan: a file, several, a folder or a given text, with the images that it shows.
import { stat } from 'node:fs/promises'
import { basename, dirname, parse } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { type ImageEntry, isReadme, packBundle, type TextFile } from '../../protocol/plans/bundle.ts'
import type { PlanPayload } from '../../protocol/plans/payload.ts'
import { plainTitle } from '../../protocol/plans/plain-title.ts'
import { type PlanFile, parsePlanFile } from '../../protocol/plans/plan-file.ts'
import { canonicalPath } from '../read-file.ts'
import { type LeftOut, PlanBoundary } from './boundary.ts'
import { readPlanFile } from './local-file.ts'
import { readFolder } from './local-folder.ts'
import { type LocalImage, readImages, textOfImage } from './local-images.ts'
import { liesIn } from './repository.ts'

/** The path that stands for standard input. In each folder it names the last Plan that was shared from there. */
export const standardInput = '-'

export interface ReadOptions {
  /** Stands in for the content of a lone file, which then need not exist. */
  text?: string
  /** Real folders. If given, only Markdown and images that lie in them, and are neither hidden nor ignored, are read. */
  within?: string[]
  /** Images that the Plan already holds. They stand in for those that this laptop lacks. */
  unwrittenImages?: ImageEntry[]
}

/** What goes into a Plan and what does not. Paths start at the Plan's folder. */
export interface PlanContents {
  files: string[]
  images: string[]
  leftOut: LeftOut[]
}

export interface LocalPlan {
  /** Its `body` is the one text that holds every file, and the hashes of the images. */
  file: PlanFile
  title: string
  images: LocalImage[]
  /** All of it that a person can read as text: each file with its front matter, and each SVG image. */
  texts: TextFile[]
  contents: PlanContents
  /** The real path of the folder that holds it all. */
  folder: string
  /** Set if several paths were named. */
  group?: { paths: string[]; folder: string }
}

export async function readLocalPlan(given: string[], options: ReadOptions = {}): Promise<LocalPlan> {
  const paths = [...new Set(await Promise.all(given.map(canonicalPath)))]
  const [[path = ''], [realPath = '']] = [given, paths]
  const folders = await Promise.all(paths.map(async (it) => ((await isFolder(it)) ? it : dirname(it))))
  const folder = folders.reduce(commonFolder)
  const boundary = new PlanBoundary(folder, options.within)
  const isLone = paths.length === 1 && (folder !== realPath || options.text !== undefined)

  if (isLone) await boundary.requireShareable(path, realPath)
  const lone =
    isLone && (options.text === undefined ? await readPlanFile(path) : parsePlanFile(options.text, 'The text'))
  const read = lone ? { files: [{ path: '', text: lone.body }], leftOut: [] } : await readFolder(given, boundary)
  const { files } = read
  const { images, leftOut } = await readImages(files, boundary, options.unwrittenImages)
  const body = packBundle({ files, images })

  // The walk through a folder leaves every image out, and those that the text shows have had their own verdict since.
  const shown = new Set([...images, ...leftOut].map((image) => boundary.locate(image.path)))
  return {
    file: { metadata: {}, preface: '', ...lone, body },
    title: await (lone ? titleOf(lone, nameOf(realPath)) : titleOfFiles(files, folder, paths.length > 1)),
    images,
    texts: [...(lone ? [{ path: '', text: lone.preface + lone.body }] : files), ...images.flatMap(textOfImage)],
    folder,
    contents: {
      files: lone ? [basename(realPath)] : files.map((file) => file.path),
      images: images.map((image) => image.path),
      leftOut: [...leftOut, ...read.leftOut.filter((entry) => !shown.has(boundary.locate(entry.path)))],
    },
    group: paths.length > 1 ? { paths, folder } : undefined,
  }
}

export function payloadOf({ file, title }: LocalPlan, planId: string, givenTitle?: string): PlanPayload {
  return { planId, title: givenTitle ?? title, isTitleGiven: givenTitle ? true : undefined, ...file }
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false
}

function commonFolder(folder: string, other: string): string {
  if (liesIn(folder, other)) return folder
  if (dirname(folder) === folder) throw new Failure('bad_option', 'The files of a Plan must lie on one drive.')
  return commonFolder(dirname(folder), other)
}

async function titleOf(file: PlanFile, name: string): Promise<string> {
  return plainTitle(file) ?? (await import('../../protocol/plans/choose-title.ts')).chooseTitle(file, name)
}

/** A README is named after its folder. Standard input has no name. */
function nameOf(path: string): string {
  const { name, dir } = parse(path)
  return /^(readme|index)$/i.test(name) ? basename(dir) : name === standardInput ? '' : name
}

/** A folder takes its README's title, and files that were named one by one take that of the first. */
async function titleOfFiles([first]: TextFile[], folder: string, wereNamed: boolean): Promise<string> {
  const isReadmeOfAll = first && isReadme(first.path) && !first.path.includes('/')
  if (!first || !(wereNamed || isReadmeOfAll)) return basename(folder) || folder
  // The dot keeps a file that holds only front matter from being refused as empty.
  return titleOf(parsePlanFile(`${first.text}\n\n.`, first.path), basename(folder))
}
