import type { VNode } from 'preact'
import type { Device, Me, Person } from '../../../protocol/team/console.ts'
import { call } from '../api.ts'
import { confirmThen, useDialog } from '../dialogs.tsx'
import { counted } from '../format.ts'
import { Card, type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { InviteDialog, RemovePersonDialog, RenameDialog } from './dialogs.tsx'
import { PersonDialog } from './person-dialog.tsx'
import { useSearch } from './search.tsx'

export function People({ me }: { me: Me }): VNode {
  const { value, notice, reload } = useLoad(() => call('GET /people'), '', 10_000)
  const [dialog, open] = useDialog(reload)
  const [search, finds] = useSearch('Find a person or laptop')
  const people = value?.people ?? []
  const shown = people.filter((it) => finds(it.name, it.email ?? '', ...it.devices.map((device) => device.name)))
  const revoke = ({ id, name }: Device): void =>
    confirmThen(reload, {
      title: `Revoke ${name}?`,
      consequence:
        'It can send nothing more, from this moment. What it has sent stays. It needs a new invite to return.',
      action: 'Revoke',
      work: () => call('POST /devices/:id/revoke', { id }),
    })
  const waiting = people.flatMap((it) => it.devices).filter((it) => it.isWaiting)
  const confirm = (): void =>
    confirmThen(reload, {
      title: `Let ${counted(waiting.length, 'laptop')} in?`,
      consequence: 'They can send rows and share Plans again. Revoke first any that was revoked after the backup.',
      action: 'Let them in',
      work: () => call('POST /devices/confirm', { body: { deviceIds: waiting.map((it) => it.id) } }),
    })
  const deviceActions = (device: Device): VNode => (
    <>
      <RowButton
        verb="Rename"
        object={device.name}
        onClick={() => open((close) => <RenameDialog kind="devices" named={device} onClose={close} />)}
      />
      {!device.revokedAt && <RowButton verb="Revoke" object={device.name} isDangerous onClick={() => revoke(device)} />}
    </>
  )
  const personActions = (person: Person): VNode => {
    const about = { person, isSelf: person.id === me.signIn.person?.id }
    return (
      <span>
        <RowButton
          verb="Edit"
          object={`the role and email of ${person.name}`}
          onClick={() => open((close) => <PersonDialog {...about} onClose={close} />)}
        />
        <RowButton
          verb="Rename"
          object={person.name}
          onClick={() => open((close) => <RenameDialog kind="people" named={person} onClose={close} />)}
        />
        <RowButton
          verb="Remove"
          object={person.name}
          isDangerous
          onClick={() => open((close) => <RemovePersonDialog {...about} onClose={close} />)}
        />
      </span>
    )
  }
  return (
    <>
      <div class="row card-head">
        {people.length > 0 && search}
        <div class="row">
          <button type="button" onClick={() => open((close) => <PersonDialog onClose={close} />)}>
            Add a person
          </button>
          <button
            type="button"
            class="primary"
            onClick={() => open((close) => <InviteDialog known={people.map((it) => it.name)} onClose={close} />)}
          >
            Invite a laptop
          </button>
        </div>
      </div>
      {notice}
      {waiting.length > 0 && (
        <div class="notice warn row" role="status">
          <span>
            This server was restored from a backup, which knows of no later revocation. Check the laptops marked as
            waiting, and revoke any that must stay out.
          </span>
          <button type="button" onClick={confirm}>
            Confirm the list
          </button>
        </div>
      )}
      {value && shown.length === 0 && (
        <p class="card faint">
          {people.length > 0 ? 'Nobody matches.' : 'Nobody is here yet. Invite a laptop to add the first person.'}
        </p>
      )}
      <div class="stack people">
        {shown.map((person) => (
          <Card key={person.id} title={person.name} badge={person.role} aside={personActions(person)}>
            {person.email && <p class="hint">{person.email}</p>}
            <Table
              label={`Laptops of ${person.name}`}
              columns={deviceColumns}
              actions={deviceActions}
              rows={person.devices}
              empty="No laptop is connected."
              stacks
            />
          </Card>
        ))}
      </div>
      {dialog}
    </>
  )
}

const deviceColumns: Column<Device>[] = [
  {
    title: 'Laptop',
    cell: ({ name, revokedAt, isWaiting }) => (
      <>
        {name} {revokedAt && <span class="badge bad">revoked</span>}
        {isWaiting && <span class="badge warn">waiting</span>}
      </>
    ),
  },
  { title: 'Projects', class: 'journals', cell: (device) => <Journals device={device} /> },
  { title: 'Last row', cell: (it) => <When iso={it.lastRowAt} otherwise="none" /> },
  { title: 'Last seen', cell: (it) => <When iso={it.lastSeenAt} /> },
  { title: 'Collector', cell: (it) => it.collectorVersion ?? <span class="faint">not run yet</span> },
]

function Journals({ device: { journals, unselectedProjects } }: { device: Device }): VNode {
  // A checkout has a journal for each agent, and most of them would say the same.
  const badges = new Map(
    journals.map((journal) => {
      const [tone, words] = standingOf(journal)
      return [`${journal.name}: ${words}`, tone]
    }),
  )
  return (
    <span class="badges">
      {Array.from(badges, ([text, tone]) => (
        <span key={text} class={`badge ${tone}`}>
          {text}
        </span>
      ))}
      {journals.length === 0 && !unselectedProjects && (
        <span class="faint">{unselectedProjects === null ? 'unknown' : 'none'}</span>
      )}
      {unselectedProjects ? <span class="hint">{counted(unselectedProjects, 'project')} not selected</span> : undefined}
    </span>
  )
}

function standingOf({ state, recording }: Device['journals'][number]): [tone: string, words: string] {
  if (state === 'unreadable') return ['bad', 'unreadable']
  if (state === 'clear_pending') return ['warn', 'clear unfinished']
  if (recording === null) return ['', 'recording unknown']
  return recording ? ['good', 'recording'] : ['warn', 'recording off']
}
