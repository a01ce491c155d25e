import type { VNode } from 'preact'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { chosen, Link, Switch } from '../address.tsx'
import { call } from '../api.ts'
import { useLoad } from '../use-load.tsx'
import { ApprovedProjects } from './approved-projects.tsx'
import { ConditionBadge, ConditionNotice } from './condition.tsx'
import { Credentials } from './credentials.tsx'
import { Manage } from './manage.tsx'
import { Status } from './status.tsx'
import { useConnectionTest } from './use-connection-test.tsx'

export interface TabProps {
  destination: Destination
  reload(): void
}

export const liveMs = 1500
export const toOverview = { destination: undefined, tab: undefined }

const titles = {
  projects: 'Approved projects',
  credentials: 'Credentials',
  status: 'Delivery status',
  destination: 'Destination',
}
const tabs = { projects: ApprovedProjects, credentials: Credentials, status: Status, destination: Manage }

export function BackLink(): VNode {
  return (
    <Link to={toOverview} class="back" toTop>
      All destinations
    </Link>
  )
}

export function DestinationPage({ id }: { id: string }): VNode {
  const { value: destination, notice, reload } = useLoad(() => call('GET /destinations/:id', { id }), id, liveMs)
  const test = useConnectionTest(id)
  const Tab = tabs[chosen('tab', titles)]
  // The verdict was about the settings as they were.
  const afterChange = (): void => {
    test.forget()
    reload()
  }
  return (
    <>
      <div>
        <BackLink />
        <div class="row card-head">
          <div class="row">
            <h1>{destination?.name ?? 'Destination'}</h1>
            {destination && <ConditionBadge destination={destination} />}
          </div>
          {destination && test.button}
        </div>
      </div>
      {notice}
      {test.verdict}
      {destination && (
        <>
          <ConditionNotice destination={destination} reload={afterChange} />
          <div class="tabs">
            <Switch label="Sections" name="tab" choices={titles} />
          </div>
          <Tab destination={destination} reload={afterChange} />
        </>
      )}
    </>
  )
}
