import { findDestination } from '../../db/exporters/destinations.ts'
import { listExporters } from '../../db/exporters/packages.ts'
import { hasSidecar } from '../../db/exporters/sidecar.ts'
import { listConsent } from '../../db/exporters/status.ts'
import * as api from '../../protocol/exporters/console.ts'
import type { Context, ExportStore } from '../context.ts'
import type { ConsoleCall } from '../team/console-call.ts'
import { testConnection } from './connection-test.ts'
import * as destinations from './destinations.ts'
import { listStatuses, noSuchDestination, statusOf } from './status.ts'

type Answers = { [Name in keyof api.ExportsApi]: (call: ConsoleCall) => Promise<api.ExportsApi[Name]['reply']> }

/** No route installs or approves a package. */
export function exportAnswers(context: Context): Answers {
  const { sql, now, outbox } = context
  const httpHosts = (): readonly string[] => context.policy().exportHttpHosts
  const storeOf = ({ store }: ConsoleCall): ExportStore => ({ ...store, outbox })

  return {
    'GET /exporters': async () => ({
      exporters: (await listExporters(sql)).map((it) => ({ ...it, approvedAt: it.approvedAt.toISOString() })),
      hasSidecar: await hasSidecar(sql, now()),
      projectsExportedByWld: (await listConsent(sql, null)).filter((it) => it.exportedByWld).map(({ id }) => id),
    }),
    'GET /destinations': async () => ({ destinations: await listStatuses(context) }),
    'GET /destinations/:id': ({ id }) => statusOf(context, id),
    'POST /destinations': async (call) =>
      destinations.addDestination(storeOf(call), await call.body(api.NewDestination), httpHosts()),
    'POST /destinations/:id/projects': async (call) =>
      destinations.changeApprovals(storeOf(call), call.id, await call.body(api.Approvals)),
    'POST /destinations/:id/credentials': async (call) =>
      destinations.saveCredentials(storeOf(call), call.id, await call.body(api.NewCredentials)),
    'POST /destinations/:id/names': async (call) => {
      await destinations.shareNames(storeOf(call), call.id, (await call.body(api.NameSharing)).sendNames)
      return { done: true }
    },
    'POST /destinations/:id/change': async (call) =>
      destinations.changeAddress(storeOf(call), call.id, await call.body(api.AddressChange), httpHosts()),
    'POST /destinations/:id/revoke': async (call) =>
      destinations.revoke(storeOf(call), call.id, await call.body(api.Ending)),
    'POST /destinations/:id/test': async ({ id }) => {
      if (!(await findDestination(sql, id))) throw noSuchDestination()
      return testConnection(context, id)
    },
    'POST /destinations/:id/resend': async (call) =>
      destinations.resend(storeOf(call), call.id, await call.body(api.ResendOrder)),
    'POST /destinations/:id/dismiss': async (call) => {
      await destinations.dismissConcerns(storeOf(call), call.id)
      return { done: true }
    },
    'POST /destinations/:id/resume': (call) => destinations.resume(storeOf(call), call.id),
  }
}
