import './usage.css'
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Me, Project } from '../../../protocol/team/console.ts'
import { addDays, calendarOf, periodBeside, previousPeriod } from '../../../protocol/usage/dates.ts'
import type { Report, ReportQuery } from '../../../protocol/usage/report.ts'
import { isBlank } from '../../../protocol/usage/shown.ts'
import { CopyField } from '../../ui/copy-field.tsx'
import { addressWith, go, Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { Budgets } from '../budgets.tsx'
import { ConnectSteps } from '../connect-steps.tsx'
import { ExportNotices } from '../destinations/export-notices.tsx'
import { FirstLaptop, watchingMs } from '../first-laptop.tsx'
import { formatDays } from '../format.ts'
import { Card } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { Breakdowns, MinorBreakdowns } from './breakdowns.tsx'
import { CallTable } from './calls.tsx'
import { CoverageCard } from './coverage.tsx'
import { downloadCsv } from './csv.ts'
import { Daily } from './daily.tsx'
import { ownZone, patience, queryInAddress, withDates, withoutFilters } from './filters.ts'
import { OtherHeadlines, SpendAnswer } from './headlines.tsx'
import { PlanDialog, Plans } from './plans.tsx'
import { Results } from './results.tsx'
import { Runs } from './runs.tsx'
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
      {me.signIn.person && <ConnectSteps server={me.serverUrl} />}
    </div>
  )
}

interface LoadedReport {
  report: Report
  query: ReportQuery
  /** That of the filters which it was loaded for. */
  version: string
}

async function loadReport(version: string): Promise<LoadedReport> {
  const query = { ...queryInAddress(new Date()), ...patience, omit: 'projectDetails' as const }
  return { report: await call('GET /report', { query }), query, version }
}

/** The figures do not wait for their comparison, and stand without it if it fails, as at the start of the calendar. */
function usePrevious(loaded: LoadedReport | undefined): Report | undefined {
  const dates = loaded && previousPeriod(loaded.report.period, loaded.report.today)
  const load = async (): Promise<Report | undefined> =>
    loaded && call('GET /report', { query: { ...loaded.query, month: undefined, ...dates } })
  const { value, isStale } = useLoad(load, JSON.stringify([loaded?.version, dates]))
  return isStale ? undefined : value
}

function Dashboard({ me, projects }: { me: Me; projects: Project[] }): VNode {
  const query = queryInAddress(new Date())
  // With the zone in it, a copied address shows the same figures anywhere.
  useEffect(() => void (param('tz') || go({ tz: ownZone }, 'replaceState')))
  const [changes, setChanges] = useState(0)
  const version = JSON.stringify([query, changes])
  const { value, notice, isStale } = useLoad(() => loadReport(version), version)
  const previous = usePrevious(value)
  const [copiedLink, setCopiedLink] = useState('')
  const report = value?.report
  const [isOwner, isMember] = [me.signIn.role === 'owner', me.signIn.role === 'member']
  const fixedLink = report && location.origin + addressWith(withDates(report.period))
  return (
    <>
      <div class="row">
        <div class="usage-title">
          <h1>{isMember ? 'Your usage' : 'Usage'}</h1>
          {report ? <Dates period={report.period} /> : <p class="dates">{'\u00a0'}</p>}
        </div>
        <button type="button" disabled={!report || isStale} onClick={() => setCopiedLink(fixedLink ?? '')}>
          Copy link
        </button>
        <button
          type="button"
          disabled={!report || isStale}
          onClick={() => downloadCsv('report', { ...query, month: undefined, ...report?.period })}
        >
          Download CSV
        </button>
      </div>
      {copiedLink === fixedLink && (
        <CopyField label="Link to this view, with its dates fixed" value={copiedLink} copyAtOnce />
      )}
      {isOwner && <ExportNotices />}
      <Toolbar projects={projects} report={isStale ? undefined : report} isMember={isMember} />
      {notice}
      {/* Putting the zone in the address would close a dialog that is already open. */}
      {param('tz') && <PlanDialog tz={query.tz} />}
      {value && (
        <div class="report" aria-busy={isStale}>
          {isBlank(value.report) && <NothingRecorded report={value.report} />}
          <SpendAnswer report={value.report} previous={previous} />
          {!isBlank(value.report) && <Daily report={value.report} />}
          <Budgets />
          <OtherHeadlines report={value.report} previous={previous} />
          {!isBlank(value.report) && (
            <>
              <Breakdowns report={value.report} isOwner={isOwner} onChange={() => setChanges((it) => it + 1)} />
              <div class="pairs">
                <Runs query={query} version={version} />
                <Plans query={query} version={version} />
              </div>
              <Results report={value.report} />
              <Details report={value.report} />
            </>
          )}
          <CoverageCard report={value.report} />
        </div>
      )}
    </>
  )
}

function Dates({ period }: { period: Report['period'] }): VNode {
  const step = (direction: 1 | -1, arrow: string, label: string): VNode => (
    <Link to={withDates(periodBeside(period, direction))}>
      <span aria-hidden="true">{arrow}</span>
      <span class="unseen">{label}</span>
    </Link>
  )
  return (
    <p class="dates">
      <span class="faint">{formatDays(period.start, addDays(period.end, -1))}</span>
      {step(-1, '‹', 'Earlier')}
      {step(1, '›', 'Later')}
    </p>
  )
}

function Details({ report }: { report: Report }): VNode {
  const { extras, totals } = report.total
  // Calls belong to no model, and only wld has commands.
  const hasCalls = !param('model')
  return (
    <div class="pairs">
      {hasCalls && (
        <Card title="Tools">
          <CallTable noun="Tool" byName={extras.tools} />
        </Card>
      )}
      {hasCalls && totals.publishedChanges !== undefined && (
        <Card title="Commands">
          <CallTable noun="Command" byName={extras.commands} />
        </Card>
      )}
      <MinorBreakdowns report={report} />
    </div>
  )
}

function NothingRecorded({ report }: { report: Report }): VNode {
  const { recordedThrough } = report.total
  if (!recordedThrough) {
    return (
      <Card title="No project matches these filters">
        <Link to={withoutFilters}>Show all projects and everyone</Link>
      </Card>
    )
  }
  const last = calendarOf(report.timeZone)(new Date(recordedThrough))
  return (
    <Card title="No usage is recorded for these days">
      <p>
        The latest row is from {formatDays(last, last)}.{' '}
        <Link to={withDates({ start: addDays(last, -29), end: addDays(last, 1) })}>Show the 30 days up to it</Link>
      </p>
    </Card>
  )
}
