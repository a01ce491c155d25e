import './usage.css'
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Me, Project } from '../../../protocol/team/console.ts'
import { addDays, calendarOf, previousPeriod } from '../../../protocol/usage/dates.ts'
import type { Report, ReportQuery } from '../../../protocol/usage/report.ts'
import { isBlank } from '../../../protocol/usage/shown.ts'
import { go, Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { ConnectOwnLaptop } from '../connect-own-laptop.tsx'
import { ExportNotices } from '../destinations/export-notices.tsx'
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
  const hasUsage = value?.projects.some((it) => it.rows > 0)
  useEffect(() => setWatching(hasUsage === false), [hasUsage])
  if (!value) return <>{notice}</>
  if (hasUsage) return <Dashboard me={me} projects={value.projects} />
  if (me.signIn.role === 'owner') return <FirstLaptop />
  return (
    <div class="stack welcome">
      <h1>No usage yet</h1>
      <p class="faint">The report appears here once a connected laptop has sent its first row.</p>
      {me.signIn.person && <ConnectOwnLaptop server={me.serverUrl} />}
    </div>
  )
}

async function loadReports(filters: ReportQuery): Promise<{ report: Report; previous: Report | undefined }> {
  // During a long rebuild of the sums, the server says so before the browser's call would time out.
  const query = { ...filters, omit: 'projectDetails', wait: '15' }
  const report = await call('GET /report', { query })
  // The figures are still shown without their comparison, which fails for a range at the very start of the calendar.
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
  return (
    <>
      <div class="row">
        <div class="grow">
          <h1>Usage</h1>
          <p class="faint">{report ? formatDays(report.period.start, addDays(report.period.end, -1)) : '\u00a0'}</p>
        </div>
        <button type="button" disabled={!report || isStale} onClick={() => download({ ...query, ...report?.period })}>
          Download CSV
        </button>
      </div>
      {me.signIn.role === 'owner' && <ExportNotices />}
      <Toolbar projects={projects} report={isStale ? undefined : report} />
      {notice}
      {value && (
        <div class="report" aria-busy={isStale}>
          {isBlank(value.report) && <NothingRecorded report={value.report} />}
          <Headlines report={value.report} previous={value.previous} />
          {!isBlank(value.report) && (
            <>
              <Daily report={value.report} />
              <Results report={value.report} />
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

/** The browser fetches the file by itself, so a long one goes straight to the disk. */
function download({ project = [], ...filters }: ReportQuery): void {
  const entries = [...Object.entries({ ...filters, format: 'csv' }), ...project.map((name) => ['project', name])]
  const href = `api/console/report?${new URLSearchParams(entries.filter(([, value]) => value))}`
  Object.assign(document.createElement('a'), { href, download: '' }).click()
}
