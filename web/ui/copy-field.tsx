import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'

interface CopyFieldProps {
  label: string
  value: string
  /** For a value that the user has just asked to copy. */
  copyAtOnce?: boolean
}

export function CopyField({ label, value, copyAtOnce }: CopyFieldProps): VNode {
  const input = useRef<HTMLInputElement>(null)
  const [copied, setCopied] = useState('')
  const copy = (): void => {
    input.current?.select()
    // Unlike `navigator.clipboard`, this exists over plain HTTP. If it fails, the text stays selected.
    if (document.execCommand('copy')) setCopied(value)
  }
  useLayoutEffect(() => void (copyAtOnce && copy()), [value])
  return (
    <div class="field">
      <span>{label}</span>
      <div class="row">
        <input ref={input} class="grow" readOnly value={value} aria-label={label} />
        <button type="button" aria-live="polite" onClick={copy}>
          {copied === value ? 'Copied' : 'Copy'}
          <span class="unseen">: {label}</span>
        </button>
      </div>
    </div>
  )
}
