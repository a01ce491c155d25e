import './usage.css'
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Me, Project } from '../../../protocol/team/console.ts'
import { reportCsv } from '../../../protocol/usage/csv.ts'
import { addDays, calendarOf, previousPeriod } from '../../../protocol/usage/dates.ts'
import type { Report, ReportQuery } from '../../../protocol/usage/report.ts'
import { isBlank } from '../../../protocol/usage/shown.ts'
import { useAction } from '../../ui/use-action.tsx'
import { go, Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { ExportTrouble } from '../destinations/export-trouble.tsx'
import { FirstLaptop, watchingMs } from '../first-laptop.tsx'
import { formatDays } from '../format.ts'
import { Card } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { Breakdowns } from './breakdowns.tsx'
import { Calls } from './calls.tsx'
import { CoverageCard } from './coverage.tsx'
import { Daily } from './daily.tsx'
import { ownZone, queryInAddress } from './filters.ts'
import { Headlines } from './headlines.tsx'
import { Results } from './results.tsx'
import { Toolbar } from './toolbar.tsx'

export function Usage({ me }: { me: Me }): VNode {
  const [isWatching, setWatching] = useState(false)
  const { value, notice } = useLoad(() => call('GET /projects'), '', isWatching ? watchingMs : undefined)
  const projects = value?.projects.filter((it) => it.rows > 0)
  useEffect(() => setWatching(projects?.length === 0), [projects?.length])
  if (!projects) return <>{notice}</>
  if (projects.length > 0) return <Dashboard me={me} projects={projects} />
  if (me.signIn.role === 'owner') return <FirstLaptop />
  return (
    <div class="stack welcome">
      <h1>No usage yet</h1>
      <p class="faint">The report appears here once an owner has connected a laptop, and it has sent its first row.</p>
    </div>
  )
}

async function loadReports(filters: ReportQuery): Promise<{ report: Report; previous: Report | undefined }> {
  // Each project's days are nearly all of a report's size, and only the CSV needs them.
  const query = { ...filters, omit: 'projectDays' }
  const report = await call('GET /report', { query: { ...query } })
  // The figures stand without their comparison, as for a range at the very start of the calendar.
  const previous = await call('GET /report', { query: { ...query, ...previousPeriod(report.period) } }).catch(
    () => undefined,
  )
  return { report, previous }
}

function Dashboard({ me, projects }: { me: Me; projects: Project[] }): VNode {
  const query = queryInAddress(new Date())
  // With the zone in it, a copied address shows the same figures anywhere.
  useEffect(() => void (param('tz') || go({ tz: ownZone }, 'replaceState')))
  const { value, notice, isStale } = useLoad(() => loadReports(queryInAddress(new Date())), JSON.stringify(query))
  const report = value?.report
  const { run, isBusy, failure } = useAction()
  return (
    <>
      <div class="row">
        <div class="grow">
          <h1>Usage</h1>
          <p class="faint">{report ? formatDays(report.period.start, addDays(report.period.end, -1)) : '\u00a0'}</p>
        </div>
        <button
          type="button"
          disabled={!report || isStale || isBusy}
          onClick={() => run(() => download({ ...query, ...report?.period }))}
        >
          Download CSV
        </button>
      </div>
      {me.signIn.role === 'owner' && <ExportTrouble />}
      <Toolbar projects={projects} period={report?.period} />
      {failure}
      {notice}
      {value && (
        <div class="report" aria-busy={isStale}>
          {isBlank(value.report.total) && <NothingRecorded report={value.report} />}
          <Headlines report={value.report} previous={value.previous} />
          {!isBlank(value.report.total) && (
            <>
              <Daily report={value.report} />
              <Results summary={value.report.total} />
              <Breakdowns report={value.report} />
              <div class="pairs">
                <Calls title="Tools" noun="Tool" byName={value.report.total.extras.tools} />
                <Calls title="Commands" noun="Command" byName={value.report.total.extras.commands} />
              </div>
            </>
          )}
          <CoverageCard report={value.report} />
        </div>
      )}
    </>
  )
}

function NothingRecorded({ report }: { report: Report }): VNode {
  const { recordedThrough } = report.total
  if (!recordedThrough) {
    return (
      <Card title="No project matches these filters">
        <Link to={{ project: undefined, person: undefined }}>Show all projects and everyone</Link>
      </Card>
    )
  }
  const last = calendarOf(report.timeZone)(new Date(recordedThrough))
  return (
    <Card title="No usage is recorded for these days">
      <p>
        The latest row is from {formatDays(last, last)}.{' '}
        <Link to={{ range: undefined, start: addDays(last, -29), end: addDays(last, 1) }}>
          Show the 30 days up to it
        </Link>
      </p>
    </Card>
  )
}

async function download(query: ReportQuery): Promise<void> {
  const report = await call('GET /report', { query: { ...query } })
  const { start, end } = report.period
  // The BOM tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(['\ufeff', reportCsv(report)], { type: 'text/csv' }))
  Object.assign(document.createElement('a'), { href, download: `usage-${start}-to-${addDays(end, -1)}.csv` }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
