import type { VNode } from 'preact'
import { signInLabel } from '../../../protocol/team/audit.ts'
import type { Me, OpenLink, SignIn } from '../../../protocol/team/console.ts'
import { call } from '../api.ts'
import { confirmThen, useDialog } from '../dialogs.tsx'
import { Card, type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { SignInLinkDialog } from './dialogs.tsx'
import { Tokens } from './tokens.tsx'

const grantNames = { owner: 'Owner sign-in', viewer: 'Viewer sign-in', person: 'Sign-in', device: 'Laptop invite' }

export function Access({ me }: { me: Me }): VNode {
  const { value, notice, reload } = useLoad(() =>
    Promise.all([call('GET /sign-ins'), call('GET /links'), call('GET /people')]),
  )
  const [dialog, open] = useDialog(reload)
  if (!value) return <>{notice}</>
  const [{ signIns }, { links }, { people }] = value
  const end = ({ id }: SignIn): void =>
    confirmThen(reload, {
      title: 'End this sign-in?',
      consequence: `${id === me.signIn.id ? 'This' : 'That'} browser is signed out at once.`,
      action: 'End sign-in',
      work: () => call('POST /sign-ins/:id/end', { id }),
    })
  const withdraw = ({ id }: OpenLink): void =>
    confirmThen(reload, {
      title: 'Withdraw this link?',
      consequence: 'Whoever has it can no longer use it.',
      action: 'Withdraw',
      work: () => call('POST /links/:id/withdraw', { id }),
    })
  const signInColumns: Column<SignIn>[] = [
    {
      title: 'Browser',
      cell: ({ id, userAgent }) => (
        <>
          <span title={userAgent}>{browserOf(userAgent)}</span>{' '}
          {id === me.signIn.id && <span class="badge info">this one</span>}
        </>
      ),
    },
    { title: 'Person', cell: personOf },
    { title: 'Role', cell: (it) => it.role },
    { title: 'Signed in', cell: (it) => <When iso={it.createdAt} /> },
    { title: 'Last seen', cell: (it) => <When iso={it.lastSeenAt} /> },
    { title: 'Ends', cell: (it) => <When iso={it.expiresAt} /> },
  ]
  const signInActions = (it: SignIn): VNode => (
    <RowButton
      verb="End"
      object={`the ${it.role} sign-in of ${it.person?.name ?? browserOf(it.userAgent)}`}
      isDangerous
      onClick={() => end(it)}
    />
  )
  const linkColumns: Column<OpenLink>[] = [
    { title: 'Link', cell: (it) => grantNames[it.grants] },
    { title: 'Person', cell: personOf },
    { title: 'Made', cell: (it) => <When iso={it.createdAt} /> },
    { title: 'Expires', cell: (it) => <When iso={it.expiresAt} /> },
  ]
  const linkActions = (it: OpenLink): VNode => (
    <RowButton
      verb="Withdraw"
      object={`${grantNames[it.grants]} for ${it.person?.name ?? 'anyone'}`}
      isDangerous
      onClick={() => withdraw(it)}
    />
  )
  const newLink = (
    <button
      type="button"
      class="primary"
      onClick={() => open((close) => <SignInLinkDialog known={people.map((it) => it.name)} onClose={close} />)}
    >
      New sign-in link
    </button>
  )
  return (
    <>
      {notice}
      <Card title="Signed-in browsers" aside={newLink}>
        <Table label="Signed-in browsers" columns={signInColumns} rows={signIns} actions={signInActions} stacks />
      </Card>
      <Card title="Links not yet used">
        <Table
          label="Links not yet used"
          columns={linkColumns}
          rows={links}
          actions={linkActions}
          empty="There are none."
          stacks
        />
      </Card>
      <Tokens />
      {dialog}
    </>
  )
}

function personOf(it: SignIn | OpenLink): VNode {
  if (it.person) return <span>{it.person.name}</span>
  // A sign-in has the same name here as in the audit list.
  return <span class="faint">{'role' in it ? signInLabel(it) : 'not named'}</span>
}

// The order matters, because each browser's User-Agent also names those after it.
const browsers = { Edge: 'Edg', Firefox: 'Firefox', Chrome: 'Chrome', Safari: 'Safari' }
const systems = { Android: 'Android', iPhone: 'iPhone', Mac: 'Mac OS', Windows: 'Windows', Linux: 'Linux' }

/** Shortens a User-Agent to what people need to recognise their own. The whole text is in the tooltip. */
function browserOf(userAgent: string): string {
  const [browser = 'A browser', system] = [browsers, systems].map(
    (marks) => Object.entries(marks).find(([, mark]) => userAgent.includes(mark))?.[0],
  )
  return system ? `${browser} on ${system}` : browser
}
