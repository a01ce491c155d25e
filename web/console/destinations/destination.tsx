import type { VNode } from 'preact'
import { hasCode } from '../../../protocol/errors.ts'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { chosen, Switch } from '../address.tsx'
import { call } from '../api.ts'
import { useLoad } from '../use-load.tsx'
import { ApprovedProjects } from './approved-projects.tsx'
import { Concerns } from './concerns.tsx'
import { ConditionBadge, ConditionNotice } from './condition.tsx'
import { Credentials } from './credentials.tsx'
import { Manage } from './manage.tsx'
import { BackLink, liveMs } from './page-parts.tsx'
import { Status } from './status.tsx'
import { useConnectionTest } from './use-connection-test.tsx'

const titles = {
  projects: 'Approved projects',
  credentials: 'Credentials',
  status: 'Delivery status',
  destination: 'Destination',
}
const tabs = { projects: ApprovedProjects, credentials: Credentials, status: Status, destination: Manage }

/** Resolves to null if the destination has been revoked, so that the page stops showing its last state. */
function load(id: string): Promise<Destination | null> {
  return call('GET /destinations/:id', { id }).catch((error) =>
    hasCode(error, 'not_found') ? null : Promise.reject(error),
  )
}

export function DestinationPage({ id }: { id: string }): VNode {
  const { value: destination, notice, reload } = useLoad(() => load(id), id, liveMs)
  const test = useConnectionTest(id, destination, reload)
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
      {destination === null && <p class="notice warn">There is no such destination. It may have been revoked.</p>}
      {destination && (
        <>
          {test.verdict}
          <ConditionNotice destination={destination} reload={afterChange} />
          <Concerns destination={destination} reload={reload} />
          <div class="tabs">
            <Switch label="Sections" name="tab" choices={titles} />
          </div>
          <Tab destination={destination} reload={afterChange} />
        </>
      )}
    </>
  )
}
