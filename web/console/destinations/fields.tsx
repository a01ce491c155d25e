// The fields that several forms share, each with the function that reads it back.

import type { VNode } from 'preact'
import { useId, useState } from 'preact/hooks'
import type { AddressChange, Destination, ExporterHints } from '../../../protocol/exporters/console.ts'
import type { CredentialField } from '../../../protocol/exporters/contract.ts'
import { type FormValues, Tick } from '../form.tsx'

interface TextFieldProps {
  label: string
  name: string
  hint?: string
  type?: 'text' | 'url' | 'password'
  initial?: string
  isOptional?: boolean
  onInput?(text: string): void
}

export function TextField({ label, name, hint, type = 'text', initial, isOptional, onInput }: TextFieldProps): VNode {
  const id = useId()
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        name={name}
        type={type as 'text'}
        defaultValue={initial}
        required={!isOptional}
        // Browsers ignore "off" on a password field, and would fill in a saved password.
        autocomplete={type === 'password' ? 'new-password' : 'off'}
        autocapitalize="none"
        spellcheck={false}
        aria-describedby={hint && `${id}-hint`}
        onInput={(event) => onInput?.(event.currentTarget.value)}
      />
      {hint && (
        <span id={`${id}-hint`} class="hint">
          {hint}
        </span>
      )}
    </div>
  )
}

export function AddressFields({ hints, initial }: { hints: ExporterHints; initial?: Destination }): VNode {
  const [endpoint, setEndpoint] = useState(initial?.endpoint ?? '')
  return (
    <>
      <TextField
        label="Endpoint"
        name="endpoint"
        type="url"
        hint={hints.endpoint ?? 'An HTTPS address.'}
        initial={initial?.endpoint}
        onInput={setEndpoint}
      />
      {/^\s*http:/i.test(endpoint) && (
        <Tick name="localEndpoint" title="Local endpoint" defaultChecked={initial?.endpoint.startsWith('http:')}>
          Allow plain HTTP to localhost. Any other HTTP host must be listed in the server's configuration.
        </Tick>
      )}
      <TextField
        label="External project"
        name="externalProject"
        hint={hints.externalProject ?? 'What this means is up to the exporter. See its documentation.'}
        initial={initial?.externalProject}
      />
    </>
  )
}

export function addressIn(fields: FormValues): Omit<AddressChange, 'place' | 'withoutCredentials'> {
  const { endpoint = '', externalProject = '' } = fields
  return { endpoint, externalProject, localEndpoint: 'localEndpoint' in fields, credentials: credentialsIn(fields) }
}

const credentialPrefix = 'credential:'

/** A save replaces the whole set, so a value that is saved now cannot be left blank by oversight. */
export function CredentialFields({ declared }: { declared: (CredentialField & { isSaved?: boolean })[] }): VNode {
  return (
    <>
      {declared.map(({ key, label, secret, isSaved }) => (
        <TextField
          key={key}
          label={label}
          name={credentialPrefix + key}
          type={secret ? 'password' : 'text'}
          isOptional={!isSaved}
        />
      ))}
    </>
  )
}

export function credentialsIn(fields: FormValues): FormValues {
  const given = Object.entries(fields).filter(([name, value]) => name.startsWith(credentialPrefix) && value.trim())
  return Object.fromEntries(given.map(([name, value]) => [name.slice(credentialPrefix.length), value]))
}

export function HistoryTick(): VNode {
  return (
    <Tick name="includeHistory" title="Include history">
      Also send what was recorded before now. Otherwise that stays here, even if a laptop uploads it later.
    </Tick>
  )
}
