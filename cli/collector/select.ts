import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { isInside, realPathOf } from '../../agents/paths.ts'
import { collectedOf, type LaptopProject, listProjects, type Source } from '../../collector/source.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { entryOf } from '../../protocol/maps.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { canAsk, type Output } from '../terminal.ts'
import { findCheckout } from './find-project.ts'
import { type CollectingLaptop, checkIn, type From, openLaptop } from './laptop.ts'
import { labelsOf, noUsageIn, sourceOption, titlesOf } from './wording.ts'

interface SelectOptions extends From {
  all?: boolean
  remove?: boolean
  under?: string
}

export async function select(names: string[], options: SelectOptions): Promise<Output> {
  const laptop = await openLaptop(options)
  const { all, remove, under } = options
  if (under !== undefined && (all || names.length > 0)) {
    throw new Failure('bad_option', '--under takes one folder, and goes with neither --all nor a project.')
  }
  const before = await listProjects(await collectedOf(laptop.sources))
  if (under !== undefined)
    await (remove ? endStandingConsent(laptop, under) : giveStandingConsent(laptop, under, options))
  else if (remove && (all || names.length > 0)) await deselect(laptop, names, before)
  else if (all || names.length > 0) await selectNamed(laptop, names, options)
  else if (canAsk() && !remove) await ask(laptop, await requireProjects(laptop.sources))
  else
    throw new Failure(
      'bad_option',
      'Name the projects, or add --all or --under DIR. "planhouse collect status" lists them.',
    )

  const collected = await collectedOf(laptop.sources)
  const projects = await listProjects(collected)
  const selected = projects.filter((it) => it.isSelected)
  const dropped = before.filter((it) => it.isSelected && !selected.some(({ folder }) => folder === it.folder))
  const folders = dropped.map(({ folder }) => digest(folder))
  // The server should stop expecting their rows. If it is away now, the collector's next status tells it.
  if (folders.length > 0) await checkIn(laptop, folders).catch(() => {})
  const others = await unnamedWithFiles(laptop)
  const again = under === undefined ? '--all' : `--under ${shellWord(under)}`
  const lines = [
    dropped.length > 0 &&
      `No longer sent: ${labelsOf(dropped, before)}. The server keeps what it has; "planhouse collect forget" removes that.`,
    selected.length > 0 ? `Selected: ${labelsOf(selected, projects)}` : 'No project is selected.',
    ...(await describeStandingConsent(collected)),
    !remove &&
      (all || under !== undefined) &&
      others.length > 0 &&
      `Nothing of ${titlesOf(others)} is sent. To add that: planhouse collect select ${again} ${sourceOption(others)}`,
  ]
  return { text: lines.filter(Boolean).join('\n'), json: selected.map((it) => it.name) }
}

async function unnamedWithFiles({ sources }: CollectingLaptop): Promise<Source[]> {
  const collected = await collectedOf(sources)
  return sources.filter((source) => !collected.includes(source) && source.hasFiles())
}

async function requireProjects(sources: Source[], hint = ''): Promise<LaptopProject[]> {
  const projects = await listProjects(sources)
  if (projects.length === 0) throw new Failure('no_journals', noUsageIn(sources) + hint)
  return projects
}

/** Without names, it selects all. Without --source, a name is wld's project if there is one. */
async function selectNamed(laptop: CollectingLaptop, names: string[], { all, source }: SelectOptions): Promise<void> {
  const others = source === undefined ? await unnamedWithFiles(laptop) : []
  const hint = others.length > 0 ? `\nFor the projects of ${titlesOf(others)}, add ${sourceOption(others)}.` : ''
  const projects = await requireProjects(all || source ? laptop.named : await collectedOf(laptop.sources), hint)
  const find = (name: string): LaptopProject[] => {
    const found = findCheckout(name, projects, hint)
    const named = found.filter((it) => laptop.named.includes(it.source))
    return named.length > 0 ? named : found
  }
  await addProjects(all ? projects : names.flatMap(find))
}

export async function addProjects(projects: LaptopProject[]): Promise<void> {
  for (const source of new Set(projects.map((it) => it.source))) {
    await source.consent.select(projects.filter((it) => it.source === source))
  }
}

/** Without names, it deselects all, and ends every standing consent. */
async function deselect({ sources }: CollectingLaptop, names: string[], projects: LaptopProject[]): Promise<void> {
  const removed = names.flatMap((name) => findCheckout(name, projects))
  for (const source of sources) {
    const own = removed.filter((it) => it.source === source)
    if (own.length > 0) await source.consent.select([], own)
    if (names.length > 0 || !(await source.consent.wasAsked())) continue
    await source.consent.update(() => ({ projects: [], under: [], except: [] }))
  }
}

/** It is saved for every source, but holds for one other than wld only once the user has named that. */
async function giveStandingConsent({ sources }: CollectingLaptop, given: string, { source }: From): Promise<void> {
  // An empty text, as from a variable that is not set, would stand for the working folder.
  const folder = realPathOf(resolve(given))
  if (given === '' || statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new Failure('bad_option', `--under ${shellWord(given)} is not a folder.`)
  }
  for (const { consent } of sources) {
    await consent.update(({ under, isNamed }) => ({
      under: [...new Set([...under, folder])],
      isNamed: isNamed || source !== undefined,
    }))
  }
}

/** It also deselects the projects there that were chosen one by one. */
async function endStandingConsent({ sources }: CollectingLaptop, given: string): Promise<void> {
  const folder = realPathOf(resolve(given))
  for (const source of sources) {
    if (!(await source.consent.wasAsked())) continue
    await source.consent.update(({ under }) => ({ under: under.filter((it) => !isInside(folder, it)) }))
    const projects = (await source.isCollected()) ? await source.projects() : []
    await source.consent.select(
      [],
      projects.filter((it) => it.isUnder(folder)),
    )
  }
}

export async function describeStandingConsent(sources: Source[]): Promise<string[]> {
  const byFolder = new Map<string, Source[]>()
  for (const source of sources) {
    for (const folder of (await source.consent.read()).under) entryOf(byFolder, folder, () => []).push(source)
  }
  return [...byFolder].map(([folder, some]) => `New checkouts in ${folder} are selected too, for ${titlesOf(some)}.`)
}

async function ask(laptop: CollectingLaptop, projects: LaptopProject[]): Promise<void> {
  await (await import('./picker.ts')).askWhichToSend(laptop, projects)
}

/** Before collecting, asks if the user has never chosen, and remembers the sources that --source names. */
export async function chooseIfNeeded(
  laptop: CollectingLaptop,
  { all, source }: From & { all?: boolean },
): Promise<void> {
  const { sources } = laptop
  if (!all && canAsk() && !(await Promise.all(sources.map(({ consent }) => consent.wasAsked()))).includes(true)) {
    const projects = await listProjects(sources)
    if (projects.length > 0) await ask(laptop, projects)
  }
  if (source === undefined) return
  for (const it of sources) if (!(await it.isCollected())) await it.consent.update(() => ({ isNamed: true }))
}
