import type { VNode } from 'preact'
import { type Budget, budgetLabel } from '../../protocol/notices/console.ts'
import { call } from './api.ts'
import { confirmThen, FormDialog, useDialog } from './dialogs.tsx'
import type { FormValues } from './form.tsx'
import { formatUsd } from './format.ts'
import { Card, type Column, RowButton, Table } from './parts.tsx'
import { useLoad } from './use-load.tsx'

const columns: Column<Budget>[] = [
  { title: 'For', cell: budgetLabel },
  { title: 'Spend', class: 'figure', cell: (it) => formatUsd(it.spendUsd) },
  { title: 'Budget', class: 'figure', cell: (it) => formatUsd(it.usd) },
  {
    title: 'Used',
    class: 'figure',
    cell: (it) => (
      <span>
        <meter aria-hidden="true" value={it.spendUsd / it.usd} low={0.8} high={0.999} optimum={0} />{' '}
        {Math.floor((100 * it.spendUsd) / it.usd)}%
      </span>
    ),
  },
]

/** Shows this month's budgets against Spend. Unless they can be edited, it shows nothing when there are none. */
export function Budgets({ isEditable }: { isEditable?: boolean }): VNode | null {
  const { value, notice, reload } = useLoad(() => call('GET /budgets'), '', 60_000)
  const [dialog, open] = useDialog(reload)
  if (!isEditable && !value?.budgets.length) return null
  const remove = (budget: Budget): void =>
    confirmThen(reload, {
      title: 'Remove this budget?',
      consequence: `${budgetLabel(budget)} then raises no more alerts.`,
      action: 'Remove',
      work: () => call('POST /budgets/:id/remove', { id: budget.id }),
    })
  const actions = (it: Budget): VNode => (
    <RowButton verb="Remove" object={`the budget of ${budgetLabel(it)}`} isDangerous onClick={() => remove(it)} />
  )
  const set = (
    <button type="button" onClick={() => open((close) => <BudgetDialog onClose={close} />)}>
      Set a budget
    </button>
  )
  return (
    <Card title="Budgets this month" aside={isEditable && set}>
      {notice}
      <Table
        label="Budgets"
        columns={columns}
        rows={value?.budgets}
        actions={isEditable ? actions : undefined}
        limit={8}
        empty="A budget alerts the channels at 80% and at 100%. It enforces nothing."
        stacks
      />
      {dialog}
    </Card>
  )
}

function BudgetDialog({ onClose }: { onClose(): void }): VNode {
  const [people, projects] = useLoad(() => Promise.all([call('GET /people'), call('GET /projects')])).value ?? []
  const projectNames = new Set(projects?.projects.map(({ name }) => name))
  const save = ({ scope = '{}', usd }: FormValues): Promise<void> =>
    call('POST /budgets', { body: { ...JSON.parse(scope), usd: Number(usd) } }).then(onClose)
  return (
    <FormDialog title="Set a monthly budget" action="Set" onSubmit={save} onClose={onClose}>
      <label class="field">
        For
        <select name="scope">
          <option value="{}">The team</option>
          <optgroup label="People">
            {people?.people.map(({ id, name }) => (
              <option key={id} value={JSON.stringify({ person: id })}>
                {name}
              </option>
            ))}
          </optgroup>
          <optgroup label="Projects">
            {Array.from(projectNames, (project) => (
              <option key={project} value={JSON.stringify({ project })}>
                {project}
              </option>
            ))}
          </optgroup>
        </select>
      </label>
      <label class="field">
        US dollars a month
        <input name="usd" type="number" min="0.01" step="0.01" required />
      </label>
    </FormDialog>
  )
}
