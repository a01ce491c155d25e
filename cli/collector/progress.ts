import type { FileLine } from '../../agents/usage-source.ts'
import type { Pass } from '../../collector/collector.ts'
import type { LaptopProject, LineCounts, Progress, ProjectResult, Source } from '../../collector/source.ts'
import { counted } from '../../protocol/counted.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { inert, type Output, printNote, table } from '../terminal.ts'
import type { From } from './laptop.ts'
import { commandFor, labelOf, noUsageIn, sourceOption, titlesOf } from './wording.ts'

/** `damagedLines` holds only the first few. */
type Sent = LineCounts & { damagedLines: FileLine[] }

const nothing: Sent = { rows: 0, damaged: 0, leftOut: 0, added: 0, refused: 0, beforeClear: 0, damagedLines: [] }
const damagedLinesShown = 10
const eraseLine = '\r\x1b[K'

/** Prints what `collect` does while it works, and makes its summary. */
export class ProgressPrinter {
  readonly #sources: Source[]
  readonly #options: From
  readonly #sent = new Map<string, Sent>()
  readonly #underWay = new Map<string, string>()
  #shownAt = Date.now()
  #printedRemarks = new Set<string>()

  constructor(sources: Source[], options: From) {
    this.#sources = sources
    this.#options = options
  }

  note(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(eraseLine)
    printNote(text)
  }

  progress({ folder, name }: LaptopProject, { counts, damagedLines, fraction, isNewHistory }: Progress): void {
    const sent = { ...(this.#sent.get(folder) ?? nothing) }
    for (const key of Object.keys(counts) as (keyof LineCounts)[]) sent[key] += counts[key]
    sent.damagedLines = sent.damagedLines.concat(damagedLines).slice(0, damagedLinesShown)
    this.#sent.set(folder, sent)
    if (isNewHistory) {
      const forget = commandFor(`collect forget ${shellWord(name)}`, this.#options)
      this.note(`${name} was cleared or replaced on this laptop. The server keeps what it has; to remove it: ${forget}`)
    }
    if (fraction < 1) this.#underWay.set(folder, `${name} ${Math.floor(fraction * 100)}%`)
    else this.#underWay.delete(folder)
    this.#showProgress()
  }

  #showProgress(): void {
    const { isTTY, columns } = process.stderr
    const line = this.#underWay.size > 0 ? `Sending ${[...this.#underWay.values()].join(', ')}` : ''
    if (isTTY) process.stderr.write(eraseLine + inert(line).slice(0, (columns || 80) - 1))
    else if (line && Date.now() - this.#shownAt >= 2000) {
      printNote(line)
      this.#shownAt = Date.now()
    }
  }

  /** For a collector that keeps running, prints what this pass sent, and each problem once. */
  afterPass(pass: Pass): void {
    const projects = projectsIn(pass)
    for (const { project } of pass.results) {
      const sent = this.#sent.get(project.folder)
      if (!sent) continue
      // A working day's rows come one by one, and would bury everything else in a service's log.
      const isNews = process.stderr.isTTY || sent.rows >= 50 || sent.damaged + sent.refused + sent.beforeClear > 0
      if (isNews) this.note(`${labelOf(project, projects)}: ${describe(sent)}`)
    }
    this.#sent.clear()
    if (this.#underWay.size > 0) {
      this.#underWay.clear()
      this.#showProgress()
    }
    const remarks = this.#remarksOn(pass)
    for (const remark of remarks) if (!this.#printedRemarks.has(remark)) this.note(remark)
    this.#printedRemarks = new Set(remarks)
  }

  summary(pass: Pass): Output {
    this.#underWay.clear()
    this.#showProgress()
    for (const remark of this.#remarksOn(pass)) this.note(remark)
    const all = projectsIn(pass)
    const results = pass.results.map(({ project, ending, cause }) => {
      return { project, state: ending, cause, ...(this.#sent.get(project.folder) ?? nothing) }
    })
    const lines = results.map((it) => {
      const wasRead = it.rows > 0 || ['sent', 'torn', 'empty'].includes(it.state)
      const torn = it.state === 'torn' ? '; its last line has no end yet, and waits' : ''
      return [labelOf(it.project, all), wasRead ? describe(it) + torn : `not sent: ${it.state}`]
    })
    return {
      text: table(lines) || 'Nothing was sent.',
      json: {
        projects: results.map(({ project, ...result }) => ({
          name: project.name,
          source: project.source.agent.name,
          ...result,
        })),
        unselected: pass.unselected.length,
      },
      exitCode: results.some((it) => it.cause) || pass.problems.length > 0 ? 1 : 0,
    }
  }

  #remarksOn({ results, unselected, problems, unasked }: Pass): string[] {
    const select = commandFor('collect select', this.#options)
    const isEmpty = results.length + unselected.length + problems.length + unasked.length === 0
    const sources = [...new Set(unselected.map(({ source }) => source))]
    const all = sources.some(({ agent }) => agent.usage.kind === 'transcripts')
      ? `--all ${sourceOption(sources)}`
      : '--all'
    return [
      isEmpty && noUsageIn(this.#sources),
      ...problems,
      ...results.flatMap(problemOf),
      unselected.length > 0 &&
        `${counted(unselected.length, 'project')} not selected. To choose: ${select} (or add ${all})`,
      unasked.length > 0 &&
        `The usage of ${titlesOf(unasked)} on this laptop is not sent. To choose: ${select} (or add --all ${sourceOption(unasked)})`,
    ].filter((remark) => typeof remark === 'string')
  }
}

function projectsIn({ results, unselected }: Pass): LaptopProject[] {
  return results.map((it) => it.project).concat(unselected)
}

function problemOf({ project: { name, source }, ending, cause }: ProjectResult): string[] {
  const waiting = `${name}: waiting for ${source.agent.name} to finish`
  if (cause) return [`${name}: ${cause}`]
  if (ending === 'clearing') return [`${waiting} a clear. Its Settings page can retry.`]
  return ending === 'repairing' ? [`${waiting} repairing the journal.`] : []
}

function describe({ rows, damaged, damagedLines, leftOut, added, refused, beforeClear }: Sent): string {
  if (rows + damaged + leftOut === 0) return 'nothing new'
  const known = rows + damaged - added - refused - beforeClear
  const parts = [
    `${counted(rows, 'row')} sent`,
    known > 0 &&
      (added === 0 ? 'none of them new to the server' : `${known.toLocaleString('en')} not new to the server`),
    refused > 0 && `${refused.toLocaleString('en')} refused`,
    beforeClear > 0 && `${beforeClear.toLocaleString('en')} dropped as older than the project's clear on the server`,
    leftOut > 0 && `${counted(leftOut, 'row')} left out as stale or unknown to this version`,
    damaged > 0 && `${counted(damaged, 'damaged line')} skipped (${placesOf(damagedLines, damaged)})`,
  ]
  return parts.filter(Boolean).join(', ')
}

function placesOf(shown: FileLine[], count: number): string {
  const places = shown.map(({ file, line }, index) => (file === shown[index + 1]?.file ? line : `${line} of ${file}`))
  return `${count > 1 ? 'lines' : 'line'} ${places.join(', ')}${count > shown.length ? ', and more' : ''}`
}
