import { counted } from '../../protocol/counted.ts'
import { Failure } from '../../protocol/errors.ts'
import type { Outlay, PlanCost, Run, RunDetail } from '../../protocol/usage/runs.ts'
import { formatShare, sourceLabel } from '../../protocol/usage/shown.ts'
import { wholeTeam } from '../../server/team/readers.ts'
import { plansCsv, runsCsv } from '../../server/usage/report-formats.ts'
import { describeRun, listPlans, listRuns } from '../../server/usage/runs.ts'
import { localTime } from '../team/format.ts'
import { type Output, printPieces } from '../terminal.ts'
import { type OutlayLine, outlays, starts } from './tables.ts'
import { type FilterFlags, filtersOf, withUsage } from './whose.ts'

const shownByDefault = 20

type RunsFlags = FilterFlags & { top?: string; plan?: string; byPlan?: boolean; csv?: boolean }

export async function runs(buildFolder: string, id: string | undefined, flags: RunsFlags): Promise<Output | undefined> {
  const { plan, json, csv } = flags
  const query = { ...filtersOf(flags), id, plan, top: flags.top ?? (json || csv ? undefined : String(shownByDefault)) }
  const get = <T>(route: 'runs' | 'run' | 'plans', read: (...given: Parameters<typeof describeRun>) => Promise<T>) =>
    withUsage(flags, buildFolder, {
      ofTeam: (store) => read(store, wholeTeam, query),
      own: (usage) => usage.json<T>(route, query),
    })
  const listed = (headings: string[], lines: OutlayLine[], otherwise: string): string => {
    const hint = !flags.top && lines.length === shownByDefault ? '\n\nThese are the dearest. --top shows more.' : ''
    return (outlays(headings, lines) || otherwise) + hint
  }

  if (csv) {
    if (id !== undefined) throw new Failure('bad_option', '--csv is for a list. Leave out the id, or use --json.')
    await withUsage(flags, buildFolder, {
      async ofTeam(store) {
        if (flags.byPlan) await printPieces(plansCsv(await listPlans(store, wholeTeam, query)))
        else await printPieces(runsCsv(await listRuns(store, wholeTeam, query)))
      },
      async own(usage) {
        for await (const piece of usage.csv(flags.byPlan ? 'plans' : 'runs', query)) await printPieces([piece])
      },
    })
    return undefined
  }
  if (id !== undefined) {
    const run = await get('run', describeRun)
    return { text: runText(run, query.tz), json: run }
  }
  if (flags.byPlan) {
    const plans = await get('plans', listPlans)
    const headings = ['Plan', 'Runs', 'Published', 'Project', 'People']
    return { text: listed(headings, plans.map(planLine), 'No run of these days worked on a Plan.'), json: plans }
  }
  const found = await get('runs', listRuns)
  const lines = found.map((run) => runLine(run, query.tz))
  return { text: listed(runHeadings, lines, 'There is no run in these days.'), json: found }
}

const runHeadings = ['Run', 'Source', 'Project', 'Person', 'Started']

function runLine(run: Run, timeZone: string): OutlayLine {
  return [run.id, run, sourceLabel(run.source), run.project, run.person, localTime(run.startedAt, timeZone)]
}

function planLine(plan: PlanCost): OutlayLine {
  const published = plan.publishedChanges === null ? '' : counted(plan.publishedChanges, 'change')
  return [plan.id, plan, String(plan.runs), published, plan.projects.join(', '), plan.people.join(', ')]
}

function runText(run: RunDetail, timeZone: string): string {
  const dearestFirst = (parts: Record<string, Outlay>): OutlayLine[] =>
    Object.entries(parts).sort(([, a], [, b]) => b.spendUsd - a.spendUsd || b.tokens - a.tokens)
  return [
    outlays(runHeadings, [runLine(run, timeZone)]),
    run.cacheShare !== null && `${formatShare(run.cacheShare)} of its input was read from the cache.`,
    outlays(['Model'], dearestFirst(run.models)),
    outlays(['Subagent'], dearestFirst(run.subagents)),
    starts('Tool', run.tools),
    outlays(
      ['Quarter-hour from'],
      run.course.map((part) => [localTime(part.at, timeZone), part]),
    ),
  ]
    .filter(Boolean)
    .join('\n\n')
}
