import type { VNode } from 'preact'
import type { Person } from '../../../protocol/team/console.ts'
import { type Role, roleDescriptions, roles } from '../../../protocol/team/roles.ts'
import { call } from '../api.ts'
import { FormDialog } from '../dialogs.tsx'
import { type FormValues, NameField, Option } from '../form.tsx'

const roleTitles: Record<Role, string> = { member: 'Member', viewer: 'Viewer', owner: 'Owner' }

interface Props {
  /** Without a person, the dialog adds one. */
  person?: Person
  isSelf?: boolean
  onClose(): void
}

export function PersonDialog({ person, isSelf, onClose }: Props): VNode {
  const save = async ({ name = person?.name ?? '', email: typed, role: chosen }: FormValues): Promise<void> => {
    const [email, role] = [typed?.trim() || undefined, chosen as Role]
    // Giving only a role leaves a person who joined through a listed domain or group subject to that list.
    if (person && (email ?? person.email) === person.email)
      await call('POST /people/:id/role', { id: person.id, body: { role } })
    else await call('POST /people', { body: { name, email, role } })
    onClose()
  }
  return (
    <FormDialog
      title={person ? `Role and email of ${person.name}` : 'Add a person'}
      action={person ? 'Save' : 'Add'}
      onSubmit={save}
      onClose={onClose}
    >
      {!person && <NameField label="Name" />}
      <label class="field">
        Email, for signing in through the identity provider
        <input name="email" type="email" defaultValue={person?.email ?? ''} required={Boolean(person?.email)} />
      </label>
      {roles.map((role) => (
        <Option
          key={role}
          name="role"
          value={role}
          title={roleTitles[role]}
          defaultChecked={role === (person?.role ?? 'member')}
        >
          {roleDescriptions[role]}
        </Option>
      ))}
      {isSelf && <p class="notice warn">This is you. With a lower role, you cannot open these settings again.</p>}
    </FormDialog>
  )
}
