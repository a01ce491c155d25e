import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { inFlightNotice } from '../../../protocol/exporters/console.ts'
import {
  type ClearResult,
  clearingLimits,
  type IssuedLink,
  type Person,
  returningPersonNotice,
} from '../../../protocol/team/console.ts'
import { roleDescriptions, type TeamRole } from '../../../protocol/team/roles.ts'
import { CopyField } from '../../ui/copy-field.tsx'
import { Time } from '../../ui/time.tsx'
import { call } from '../api.ts'
import { ConnectCommand } from '../connect-steps.tsx'
import { FormDialog } from '../dialogs.tsx'
import { type FormValues, NameField, Option } from '../form.tsx'
import { counted } from '../format.ts'
import { TheirSpaces } from './their-spaces.tsx'

interface Closing {
  onClose(): void
}

interface RenameProps extends Closing {
  kind: 'people' | 'devices' | 'projects'
  named: { id: string; name: string }
}

export function RenameDialog({ kind, named, onClose }: RenameProps): VNode {
  const rename = ({ name = '' }: FormValues): Promise<void> =>
    call(`POST /${kind}/:id/rename`, { id: named.id, body: { name } }).then(onClose)
  return (
    <FormDialog title={`Rename ${named.name}`} action="Rename" onSubmit={rename} onClose={onClose}>
      <NameField label="New name" initial={named.name} />
      {kind === 'projects' && <p class="hint">The report adds up projects of one name, whoever sends them.</p>}
    </FormDialog>
  )
}

export function InviteDialog({ known, onClose }: Closing & { known: string[] }): VNode {
  const [link, setLink] = useState<IssuedLink>()
  const make = async ({ name }: FormValues): Promise<void> =>
    setLink(await call('POST /links/invite', { body: { personName: name } }))
  return (
    <FormDialog
      title="Invite a laptop"
      action="Make an invite"
      onSubmit={make}
      onClose={onClose}
      result={
        link && (
          <>
            <NewLink label="Send them this invite" link={link} />
            <ConnectCommand invite={link.url} label="Or the command that it leads to" />
          </>
        )
      }
    >
      <NameField label="Whose laptop is it?" known={known} />
      <p class="hint">Give the name of someone in the list to add another laptop of theirs.</p>
    </FormDialog>
  )
}

export function SignInLinkDialog({ known, onClose }: Closing & { known: string[] }): VNode {
  const [link, setLink] = useState<IssuedLink>()
  const make = async ({ name, role }: FormValues): Promise<void> =>
    setLink(
      await call('POST /links/login', {
        body: { role: role === 'person' ? undefined : (role as TeamRole), personName: name?.trim() || undefined },
      }),
    )
  return (
    <FormDialog
      title="New sign-in link"
      action="Make the link"
      onSubmit={make}
      onClose={onClose}
      result={link && <NewLink label="Sign-in link" link={link} />}
    >
      <NameField label="For whom? (optional; removing the person then ends it)" known={known} isOptional />
      <Option name="role" value="person" title="That person's role">
        A new person is a member, who sees only their own usage.
      </Option>
      <Option name="role" value="viewer" title="Viewer">
        {roleDescriptions.viewer}
      </Option>
      <Option name="role" value="owner" title="Owner">
        {roleDescriptions.owner}
      </Option>
      <p class="hint">A named person whose role is lower gets the chosen one.</p>
    </FormDialog>
  )
}

function NewLink({ label, link }: { label: string; link: IssuedLink }): VNode {
  return (
    <>
      <CopyField label={label} value={link.url} copyAtOnce />
      <p class="hint">
        It works once, until <Time iso={link.expiresAt} />, and is shown only now.
      </p>
      {link.isForRemovedPerson && <p class="notice warn">{returningPersonNotice}</p>}
    </>
  )
}

export function RemovePersonDialog({ person, isSelf, onClose }: Closing & { person: Person; isSelf: boolean }): VNode {
  const [results, setResults] = useState<ClearResult[]>()
  const remove = async ({ history, freeze, revoke }: FormValues): Promise<void> => {
    const body = { keepHistory: history === 'keep', freezeSpaces: Boolean(freeze), revokeLinks: Boolean(revoke) }
    const reply = await call('POST /people/:id/remove', { id: person.id, body })
    if (reply.results.length > 0) setResults(reply.results)
    else onClose()
  }
  return (
    <FormDialog
      title={results ? `${person.name} is removed` : `Remove ${person.name}?`}
      action="Remove"
      isDangerous
      onSubmit={remove}
      onClose={onClose}
      result={results && <ClearResults results={results} onClose={onClose} />}
    >
      {isSelf && (
        <p class="notice warn">This is you. This browser will be signed out, and needs a new sign-in link to return.</p>
      )}
      <p>Their laptops, invites, sign-ins and tokens end at once. What becomes of their usage?</p>
      <Option name="history" value="keep" title="Keep their history">
        Past reports stay as they are.
      </Option>
      <Option name="history" value="clear" title="Clear their history">
        Their projects leave every report, for good. Backups and anything already exported stay.
      </Option>
      <TheirSpaces personId={person.id} />
    </FormDialog>
  )
}

interface ClearProps extends Closing {
  /** The label of each Project, by its id. */
  projects: Map<string, string>
  onCleared(): void
}

export function ClearDialog({ projects, onCleared, onClose }: ClearProps): VNode {
  const [results, setResults] = useState<ClearResult[]>()
  const clear = async (): Promise<void> => {
    setResults((await call('POST /projects/clear', { body: { projectIds: [...projects.keys()] } })).results)
    onCleared()
  }
  return (
    <FormDialog
      title={results ? 'Clear history: results' : `Clear the history of ${counted(projects.size, 'project')}?`}
      action="Clear history"
      isDangerous
      onSubmit={clear}
      onClose={onClose}
      result={results && <ClearResults results={results} labels={projects} onClose={onClose} />}
    >
      <p>
        <strong>{[...projects.values()].join(', ')}</strong>
      </p>
      <ul class="points">
        {clearingLimits.map((limit) => (
          <li key={limit}>{limit}</li>
        ))}
      </ul>
    </FormDialog>
  )
}

const resultWords: Record<ClearResult['result'], [tone: string, describe: (rows: string) => string]> = {
  cleared: ['good', (rows) => `Cleared ${rows}.`],
  hidden: ['good', () => 'Out of every report. The server is still removing its rows.'],
  not_found: ['warn', () => 'It no longer exists.'],
}

function ClearResults({
  results,
  labels,
  onClose,
}: Closing & { results: ClearResult[]; labels?: Map<string, string> }): VNode {
  const wasInFlight = results.some((it) => it.wasInFlight)
  return (
    <div class="stack" role="status">
      {results.map(({ projectId, name, result, rows }) => {
        const [tone, describe] = resultWords[result]
        return (
          <p key={projectId} class={`notice ${tone}`}>
            <strong>{labels?.get(projectId) ?? name}:</strong> {describe(counted(rows, 'row'))}
          </p>
        )
      })}
      <p class={wasInFlight ? 'notice warn' : 'hint'}>{inFlightNotice(wasInFlight)}</p>
      <div class="row">
        <button type="button" ref={(button) => button?.focus()} onClick={onClose}>
          Done
        </button>
      </div>
    </div>
  )
}
