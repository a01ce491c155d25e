// What `collect` says while it works, and at its end.
import type { Outcome, Pass } from '../../collector/collector.ts'
import type { Project } from '../../collector/selection.ts'
import type { Progress } from '../../collector/send-journal.ts'
import { counted } from '../../protocol/counted.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { inert, type Output, printNote, table } from '../terminal.ts'
import { commandFor, type From } from './laptop.ts'
import { labelOf, noJournalsIn } from './wording.ts'

type Tally = Pick<Progress, 'rows' | 'damaged' | 'leftOut' | 'added' | 'refused'>

const nothing: Tally = { rows: 0, damaged: 0, leftOut: 0, added: 0, refused: 0 }
const eraseLine = '\r\x1b[K'

export class Narrator {
  readonly #root: string
  readonly #options: From
  readonly #tallies = new Map<string, Tally>()
  readonly #underWay = new Map<string, string>()
  #shownAt = Date.now()
  #standing = new Set<string>()

  constructor(root: string, options: From) {
    this.#root = root
    this.#options = options
  }

  note(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(eraseLine)
    printNote(text)
  }

  progress({ folder, name }: Project, progress: Progress): void {
    const tally = { ...(this.#tallies.get(folder) ?? nothing) }
    for (const key of ['rows', 'damaged', 'leftOut', 'added', 'refused'] as const) tally[key] += progress[key]
    this.#tallies.set(folder, tally)
    if (progress.isNewHistory) {
      const forget = commandFor(`collect forget ${shellWord(name)}`, this.#options)
      this.note(`${name} was cleared or replaced on this laptop. The server keeps what it has; to remove it: ${forget}`)
    }
    if (progress.fraction < 1) this.#underWay.set(folder, `${name} ${Math.floor(progress.fraction * 100)}%`)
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

  /** For a collector that goes on: what this pass sent, and each problem once. */
  afterPass(pass: Pass): void {
    const projects = projectsIn(pass)
    for (const { project } of pass.outcomes) {
      const tally = this.#tallies.get(project.folder)
      // A working day's rows come one by one, and would bury everything else in a service's log.
      const isNews = tally && (process.stderr.isTTY || tally.rows >= 50 || tally.damaged + tally.refused > 0)
      if (isNews) this.note(`${labelOf(project, projects)}: ${describe(tally)}`)
    }
    this.#tallies.clear()
    this.#underWay.clear()
    const standing = this.#remarksOn(pass)
    for (const remark of standing) if (!this.#standing.has(remark)) this.note(remark)
    this.#standing = new Set(standing)
  }

  summary(pass: Pass): Output {
    for (const remark of this.#remarksOn(pass)) this.note(remark)
    const all = projectsIn(pass)
    const results = pass.outcomes.map(({ project, ending, cause }) => {
      return { project, state: ending, cause, ...(this.#tallies.get(project.folder) ?? nothing) }
    })
    const lines = results.map((it) => {
      const wasRead = it.rows > 0 || ['sent', 'torn', 'empty'].includes(it.state)
      const torn = it.state === 'torn' ? '; its last line has no end yet, and waits' : ''
      return [labelOf(it.project, all), wasRead ? describe(it) + torn : `not sent: ${it.state}`]
    })
    return {
      text: table(lines) || 'Nothing was sent.',
      json: {
        projects: results.map(({ project, ...result }) => ({ name: project.name, ...result })),
        unselected: pass.unselected.length,
      },
      exitCode: results.some((it) => it.cause) ? 1 : 0,
    }
  }

  #remarksOn({ outcomes, unselected }: Pass): string[] {
    if (outcomes.length + unselected.length === 0) return [noJournalsIn(this.#root)]
    const select = commandFor('collect select', this.#options)
    const choose = `${counted(unselected.length, 'project')} not selected. To choose: ${select} (or add --all)`
    return [...outcomes.flatMap(problemOf), ...(unselected.length > 0 ? [choose] : [])]
  }
}

function projectsIn({ outcomes, unselected }: Pass): Project[] {
  return [...outcomes.map((it) => it.project), ...unselected]
}

function problemOf({ project, ending, cause }: Outcome): string[] {
  if (cause) return [`${project.name}: ${cause}`]
  if (ending === 'clearing') return [`${project.name}: waiting for wld to finish a clear. Its Settings page can retry.`]
  if (ending === 'repairing') return [`${project.name}: waiting for wld to finish repairing the journal.`]
  return []
}

function describe({ rows, damaged, leftOut, added, refused }: Tally): string {
  if (rows + damaged + leftOut === 0) return 'nothing new'
  const known = rows + damaged - added - refused
  const parts = [
    `${counted(rows, 'row')} sent`,
    known > 0 &&
      (added === 0 ? 'none of them new to the server' : `${known.toLocaleString('en')} not new to the server`),
    refused > 0 && `${refused.toLocaleString('en')} refused`,
    leftOut > 0 && `${counted(leftOut, 'row')} left out as stale or unknown to this version`,
    damaged > 0 && `${counted(damaged, 'damaged line')} skipped`,
  ]
  return parts.filter(Boolean).join(', ')
}
