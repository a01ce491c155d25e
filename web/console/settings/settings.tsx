import './settings.css'
import type { VNode } from 'preact'
import type { Me } from '../../../protocol/team/console.ts'
import { chosen, Switch } from '../address.tsx'
import { Budgets } from '../budgets.tsx'
import { Access } from './access.tsx'
import { Channels } from './channels.tsx'
import { People } from './people.tsx'
import { Projects } from './projects.tsx'

const titles = { people: 'People', projects: 'Projects', access: 'Sign-ins and links', notices: 'Notices' }
const sections = { people: People, projects: Projects, access: Access, notices: Notices }

function Notices(): VNode {
  return (
    <>
      <Budgets isEditable />
      <Channels />
    </>
  )
}

export function Settings({ me }: { me: Me }): VNode {
  const Section = sections[chosen('section', titles)]
  return (
    <>
      <div class="row card-head">
        <h1>Settings</h1>
        <Switch label="Settings" name="section" choices={titles} />
      </div>
      <Section me={me} />
      <p class="hint">
        Planhouse {me.version} at {me.serverUrl}
      </p>
    </>
  )
}
