import type { VNode } from 'preact'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import {
  type Counts,
  type Destination,
  describeResend,
  type ProjectDelivery,
  resendWarning,
} from '../../../protocol/exporters/console.ts'
import { toast } from '../../ui/toast.ts'
import { Link } from '../address.tsx'
import { call } from '../api.ts'
import { confirmThen } from '../confirm-then.ts'
import { counted, formatCount } from '../format.ts'
import { Card, type Column, Table, When } from '../parts.tsx'
import type { TabProps } from './destination.tsx'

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
    cell: ({ name, person, isApproved }) => (
      <>
        {name} <span class="faint">({person.name})</span> {!isApproved && <span class="badge">withdrawn</span>}
      </>
    ),
  },
  ...countColumns,
]

const latestColumns: Column<Destination['latest'][number]>[] = [
  { title: 'When', class: 'whole', cell: ({ at }) => <When iso={at} /> },
  {
    title: 'Outcome',
    class: 'whole',
    cell: ({ state, count }) => (
      <span class={`badge ${states[state].tone}`}>
        {formatCount(count)} {state}
      </span>
    ),
  },
  { title: 'Why', cell: ({ code }) => explainCode(code) },
  { title: 'Code', class: 'figure minor', cell: ({ code }) => <code class="faint">{code}</code> },
]

export function Status({ destination, reload }: TabProps): VNode {
  const { id, projects, latest, resendable, mismatched, held, lateTotals, notExported } = destination
  const resend = (): void =>
    confirmThen(reload, {
      title: `Resend ${counted(resendable, 'unconfirmed item')}?`,
      consequence: resendWarning,
      action: 'Resend',
      work: async () => {
        const { resending } = await call('POST /destinations/:id/resend', { id })
        toast(describeResend(resending, destination))
      },
    })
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
        {held > 0 && (
          <p class="hint">
            Not queued yet: {counted(held, 'usage row')} of turns that have not finished, whose total may still come.
          </p>
        )}
        {lateTotals > 0 && (
          <p class="hint">
            Not sent: {counted(lateTotals, 'turn total')} that came after the turn's single requests had gone.
          </p>
        )}
      </section>
      {resendable > 0 && (
        <div class="notice warn row with-button">
          <p class="grow">
            {counted(resendable, 'item')} may or may not have arrived. A second copy could be counted twice, so none is
            sent again unless you ask.
          </p>
          <button type="button" onClick={resend}>
            Resend
          </button>
        </div>
      )}
      {mismatched > 0 && (
        <p class="notice warn">
          The destination holds {counted(mismatched, 'item')} with other values than were sent, or more than once. Its
          totals may differ from the report's.
        </p>
      )}
      <Card title="By project">
        <div class="wide-labels">
          <Table
            label="Items by project"
            columns={projectColumns}
            rows={projects.filter((it) => it.isApproved || stateNames.some((state) => it[state] > 0))}
            keyOf={(it) => it.id}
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
          columns={latestColumns}
          rows={latest}
          keyOf={({ at, state, code }) => at + state + code}
          empty="Nothing has been sent yet."
          stacks
        />
      </Card>
    </>
  )
}
