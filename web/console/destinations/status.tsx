import type { VNode } from 'preact'
import { describeKeptBack } from '../../../protocol/exporters/advice.ts'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Counts, Destination, ProjectDelivery } from '../../../protocol/exporters/console.ts'
import { Link } from '../address.tsx'
import { counted, formatCount, labelOf } from '../format.ts'
import { Card, type Column, Table, When } from '../parts.tsx'
import { ResendButton } from './concerns.tsx'
import type { TabProps } from './page-parts.tsx'

const states: Record<keyof Counts, { title: string; meaning: string; tone: string }> = {
  pending: { title: 'Pending', meaning: 'Waiting to be sent', tone: '' },
  accepted: { title: 'Accepted', meaning: 'Taken, not read back', tone: 'good' },
  confirmed: { title: 'Confirmed', meaning: 'Read back as sent', tone: 'good' },
  unconfirmed: { title: 'Unconfirmed', meaning: 'May have arrived', tone: 'warn' },
  rejected: { title: 'Rejected', meaning: 'Refused, not stored', tone: 'bad' },
}
const stateNames = Object.keys(states) as (keyof Counts)[]

export const countColumns = stateNames.map(
  (state): Column<Counts> => ({
    title: states[state].title,
    class: 'figure',
    cell: (counts) => <span class={counts[state] ? undefined : 'faint'}>{formatCount(counts[state])}</span>,
  }),
)

const projectColumns: Column<ProjectDelivery>[] = [
  {
    title: 'Project',
    cell: (it) => (
      <>
        {labelOf(it)} {!it.isApproved && <span class="badge">withdrawn</span>}
      </>
    ),
  },
  ...countColumns,
]

const latestColumns = ({ hints }: Destination): Column<Destination['latest'][number]>[] => [
  { title: 'When', class: 'unbroken', cell: ({ at }) => <When iso={at} /> },
  {
    title: 'Outcome',
    class: 'unbroken',
    cell: ({ state, count }) => (
      <span class={`badge ${states[state].tone}`}>
        {formatCount(count)} {state}
      </span>
    ),
  },
  { title: 'Why', cell: ({ code }) => explainCode(code, hints.codes) },
  { title: 'Code', class: 'figure minor', cell: ({ code }) => <code class="faint">{code}</code> },
]

export function Status({ destination, reload }: TabProps): VNode {
  const { projects, latest, concerns, resendable, resending, notExported } = destination
  return (
    <>
      <section class="card stack" aria-label="Items">
        <dl class="counts">
          {stateNames.map((state) => (
            <div key={state} class={destination[state] > 0 ? states[state].tone : undefined}>
              <dt>{states[state].title}</dt>
              <dd class="count">{formatCount(destination[state])}</dd>
              <dd class="hint">{states[state].meaning}</dd>
            </div>
          ))}
        </dl>
        <p class="row attempts hint">
          <span>Last attempt: {destination.isInFlight ? 'under way' : <When iso={destination.lastAttemptAt} />}</span>
          <span>
            Oldest pending item: <When iso={destination.oldestPendingAt} otherwise="none" />
          </span>
        </p>
        {destination.isQueueing && <p class="hint">A long history is still being read, so these counts will grow.</p>}
        {describeKeptBack(destination).map((sentence) => (
          <p key={sentence} class="hint">
            {sentence}
          </p>
        ))}
        {resending > 0 && (
          <p class="hint">Waiting for a read-back before their resend: {counted(resending, 'item')}.</p>
        )}
        {resendable > 0 && concerns.length === 0 && (
          <div class="row">
            <p class="hint grow">Dismissed: {counted(resendable, 'item')} that may not have arrived.</p>
            <ResendButton destination={destination} reload={reload} />
          </div>
        )}
      </section>
      <Card title="By project">
        <div class="wide-labels">
          <Table
            label="Items by project"
            columns={projectColumns}
            rows={projects.filter((it) => it.isApproved || stateNames.some((state) => it[state] > 0))}
            limit={12}
            empty="No project is approved, so nothing is sent."
            stacks
          />
        </div>
        {notExported > 0 && (
          <p class="hint">
            {counted(notExported, 'project is', 'projects are')} not exported.{' '}
            <Link to={{ tab: undefined }}>Approve projects</Link>
          </p>
        )}
      </Card>
      <Card title="Latest results">
        <Table
          label="Latest results"
          columns={latestColumns(destination)}
          rows={latest}
          keyOf={({ at, state, code }) => at + state + code}
          empty="Nothing has been sent yet."
          stacks
        />
      </Card>
    </>
  )
}
