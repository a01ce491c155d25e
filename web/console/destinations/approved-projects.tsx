import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { describeStop, sumAffected } from '../../../protocol/exporters/affected.ts'
import type { ProjectDelivery } from '../../../protocol/exporters/console.ts'
import { Time } from '../../ui/time.tsx'
import { toast } from '../../ui/toast.ts'
import { call } from '../api.ts'
import { FormDialog, useDialog } from '../dialogs.tsx'
import type { FormValues } from '../form.tsx'
import { counted, labelOf } from '../format.ts'
import { type Column, RowButton } from '../parts.tsx'
import { HistoryTick } from './fields.tsx'
import type { TabProps } from './page-parts.tsx'
import { ProjectPicker, SwitchOver } from './project-picker.tsx'
import { useAgreement } from './use-agreement.tsx'

interface Change {
  approving: ProjectDelivery[]
  withdrawing: ProjectDelivery[]
  /** The Projects are approved already, and only their history is added. */
  addsHistory?: boolean
}

export function ApprovedProjects({ destination, reload }: TabProps): VNode {
  const { projects } = destination
  // This holds only the ticks that the owner has touched, so that the list can stay live.
  const [ticks, setTicks] = useState<Record<string, boolean>>({})
  const [dialog, open] = useDialog(reload)
  const isTicked = (project: ProjectDelivery): boolean => ticks[project.id] ?? project.isApproved
  const approving = projects.filter((it) => isTicked(it) && !it.isApproved)
  const withdrawing = projects.filter((it) => !isTicked(it) && it.isApproved)
  const changes = approving.length + withdrawing.length
  const ask = (change: Change, onSaved?: () => void): void =>
    open((close) => <ApprovalDialog destination={destination} change={change} onSaved={onSaved} onClose={close} />)

  const exported: Column<ProjectDelivery> = {
    title: 'Exported',
    cell: (it) => {
      if (!it.isApproved) return <span class="faint">Nothing</span>
      if (!it.since) return 'Everything'
      return (
        <span class="row since">
          <span>
            From <Time iso={it.since} />
          </span>
          <RowButton
            verb="Add history"
            object={`of ${labelOf(it)}`}
            onClick={() => ask({ approving: [it], withdrawing: [], addsHistory: true })}
          />
        </span>
      )
    },
  }
  return (
    <div class="card stack picker">
      <ProjectPicker
        projects={projects}
        isTicked={isTicked}
        onTick={(some, to) => setTicks({ ...ticks, ...Object.fromEntries(some.map((it) => [it.id, to])) })}
        moreColumns={[exported]}
      />
      {projects.length > 0 && (
        <div class="row saving">
          <button
            type="button"
            class="primary"
            disabled={changes === 0}
            onClick={() => ask({ approving, withdrawing }, () => setTicks({}))}
          >
            {changes === 0 ? 'Save changes' : `Save ${counted(changes, 'change')}`}
          </button>
          {changes > 0 && (
            <button type="button" onClick={() => setTicks({})}>
              Discard
            </button>
          )}
        </div>
      )}
      {dialog}
    </div>
  )
}

interface ApprovalProps {
  destination: TabProps['destination']
  change: Change
  onSaved?(): void
  onClose(): void
}

function ApprovalDialog({ destination, change, onSaved, onClose }: ApprovalProps): VNode {
  const { approving, withdrawing, addsHistory = false } = change
  const { agreed, warning, isDone } = useAgreement(
    sumAffected(withdrawing.map((it) => it.affected)),
    destination.isQueueing,
  )
  const save = async (fields: FormValues): Promise<void> => {
    const body = {
      approve: approving.map((it) => it.id),
      withdraw: withdrawing.map((it) => it.id),
      includeHistory: addsHistory || 'includeHistory' in fields,
      switchOver: 'switchOver' in fields,
      agreed,
    }
    const stopped = await call('POST /destinations/:id/projects', { id: destination.id, body })
    if (!isDone(stopped)) return
    toast(withdrawing.length > 0 ? `Saved. ${describeStop(stopped)}` : 'Saved.')
    onSaved?.()
    onClose()
  }
  return (
    <FormDialog
      title={addsHistory ? 'Send its history too?' : 'Change what is exported?'}
      action={addsHistory ? 'Send history' : 'Save'}
      onSubmit={save}
      onClose={onClose}
    >
      {withdrawing.length > 0 && (
        <>
          <p>
            Stop exporting <strong>{withdrawing.map(labelOf).join(', ')}</strong>.
          </p>
          {warning}
        </>
      )}
      {approving.length > 0 && (
        <>
          <p>
            {addsHistory ? 'Export all that is recorded of' : 'Start exporting'}{' '}
            <strong>{approving.map(labelOf).join(', ')}</strong>. What is sent cannot be recalled.
          </p>
          <SwitchOver approving={approving} />
          {!addsHistory && <HistoryTick />}
        </>
      )}
    </FormDialog>
  )
}
