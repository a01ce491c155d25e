import type { ComponentChildren, VNode } from 'preact'
import { maxNameLength } from '../../protocol/team/names.ts'
import { useAction } from '../ui/use-action.tsx'

interface FormProps {
  /** The label of the button. */
  action: string
  isDangerous?: boolean
  onSubmit(fields: Record<string, string>): Promise<unknown>
  onCancel?(): void
  children: ComponentChildren
}

export function Form({ action, isDangerous, onSubmit, onCancel, children }: FormProps): VNode {
  const { run, isBusy, failure } = useAction()
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)]
    void run(() => onSubmit(Object.fromEntries(fields.map(([name, value]) => [name, String(value)]))))
  }
  return (
    <form class="stack" aria-busy={isBusy} onSubmit={submit}>
      {children}
      {failure}
      <div class="row">
        <button type="submit" class={isDangerous ? 'danger' : 'primary'} disabled={isBusy}>
          {action}
        </button>
        {onCancel && (
          <button type="button" disabled={isBusy} onClick={onCancel}>
            Cancel
          </button>
        )}
        {isBusy && (
          <span class="loading" role="status">
            Working…
          </span>
        )}
      </div>
    </form>
  )
}

interface NameFieldProps {
  label: string
  initial?: string
  /** Names to offer while typing. */
  known?: string[]
  isOptional?: boolean
}

export function NameField({ label, initial, known = [], isOptional }: NameFieldProps): VNode {
  return (
    <label class="field">
      {label}
      <input
        name="name"
        defaultValue={initial}
        required={!isOptional}
        maxLength={maxNameLength}
        list={known.length > 0 ? 'known-names' : undefined}
        autocomplete="off"
        autofocus
      />
      <datalist id="known-names">
        {known.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </label>
  )
}

export function Option({
  name,
  value,
  title,
  isChosen,
  children,
}: Record<'name' | 'value' | 'title' | 'children', string> & { isChosen?: boolean }): VNode {
  return (
    <label class="option">
      <input type="radio" name={name} value={value} defaultChecked={isChosen} required />
      <span>
        {title}
        <span class="hint">{children}</span>
      </span>
    </label>
  )
}
