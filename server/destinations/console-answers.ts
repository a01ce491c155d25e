import { type DestinationRow, findDestination, listDestinations } from '../../db/exporters/destinations.ts'
import { listExporters } from '../../db/exporters/packages.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { listConsent } from '../../db/exporters/status.ts'
import * as api from '../../protocol/exporters/console.ts'
import type { Context } from '../context.ts'
import type { Call } from '../team/console-routes.ts'
import { testConnection } from './connection-test.ts'
import * as destinations from './destinations.ts'
import { statusOf } from './status.ts'

type Answers = { [Name in keyof api.ExportsApi]: (call: Call) => Promise<api.ExportsApi[Name]['reply']> }

/** No route installs or approves a package. */
export function exportAnswers(context: Context): Answers {
  const { sql, now } = context
  const httpHosts = (): readonly string[] => context.policy().exportHttpHosts
  const existing = async (id: string): Promise<DestinationRow> =>
    (await findDestination(sql, id)) ?? Promise.reject(destinations.noSuchDestination())

  return {
    'GET /exporters': async () => ({
      exporters: (await listExporters(sql)).map((it) => ({ ...it, approvedAt: it.approvedAt.toISOString() })),
      hasSidecar: await hasSidecar(sql, now()),
      projectsExportedByWld: (await listConsent(sql, null)).filter((it) => it.exportedByWld).map(({ id }) => id),
    }),
    'GET /destinations': async () => {
      const statuses: api.Destination[] = []
      // One by one, so that many destinations leave connections for other requests.
      for (const destination of await listDestinations(sql)) statuses.push(await statusOf(context, destination))
      return { destinations: statuses }
    },
    'GET /destinations/:id': async ({ id }) => statusOf(context, await existing(id)),
    'POST /destinations': async ({ store, body }) =>
      destinations.addDestination(store, await body(api.NewDestination), httpHosts()),
    'POST /destinations/:id/projects': async ({ store, id, body }) =>
      destinations.changeApprovals(store, id, await body(api.Approvals)),
    'POST /destinations/:id/credentials': async ({ store, id, body }) =>
      destinations.saveCredentials(store, id, (await body(api.NewCredentials)).credentials),
    'POST /destinations/:id/names': async ({ store, id, body }) => {
      await destinations.shareNames(store, id, (await body(api.NameSharing)).sendNames)
      return { done: true }
    },
    'POST /destinations/:id/change': async ({ store, id, body }) =>
      destinations.changeAddress(store, id, await body(api.AddressChange), httpHosts()),
    'POST /destinations/:id/revoke': ({ store, id }) => destinations.revoke(store, id),
    'POST /destinations/:id/test': async ({ id }) => testConnection(context, (await existing(id)).id),
    'POST /destinations/:id/resend': ({ store, id }) => destinations.resend(store, id),
    'POST /destinations/:id/resume': ({ store, id }) => destinations.resume(store, id),
  }
}
