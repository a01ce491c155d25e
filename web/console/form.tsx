import type { ComponentChildren, InputHTMLAttributes, VNode } from 'preact'
import { maxNameLength } from '../../protocol/team/names.ts'
import { useAction } from '../ui/use-action.tsx'

/** What a form holds, by the names of its fields. */
export type FormValues = Record<string, string>

export interface FormProps {
  /** The label of the button. */
  action: string
  isDangerous?: boolean
  onSubmit(fields: FormValues): Promise<unknown>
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

interface TickProps extends Pick<InputHTMLAttributes, 'name' | 'value' | 'required' | 'checked' | 'defaultChecked'> {
  title: ComponentChildren
  type?: 'checkbox' | 'radio'
  'aria-label'?: string
  onChange?(): void
  /** What choosing it means. */
  children?: ComponentChildren
}

export function Tick({ title, type = 'checkbox', children, ...input }: TickProps): VNode {
  return (
    <label class="option">
      <input type={type as 'checkbox'} {...input} />
      <span>
        {title}
        {children && <span class="hint">{children}</span>}
      </span>
    </label>
  )
}

/** One of the options of one name, of which the user must choose one. */
export function Option(props: TickProps): VNode {
  return <Tick type="radio" required {...props} />
}
