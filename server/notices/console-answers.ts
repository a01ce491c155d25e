import { listJobFailures } from '../../db/jobs/failures.ts'
import { BudgetSetting, NewChannel, type NoticesApi } from '../../protocol/notices/console.ts'
import type { Context } from '../context.ts'
import { type ConsoleCall, done } from '../team/console-call.ts'
import { removeBudget, setBudget } from './budgets.ts'
import { addChannel, describeChannels, removeChannel } from './channels.ts'

type OwnersRoute = Exclude<keyof NoticesApi, 'GET /budgets'>

export function noticeAnswers(context: Context): Record<OwnersRoute, (call: ConsoleCall) => Promise<object>> {
  return {
    'POST /budgets': async ({ store, body }) => done(setBudget(store, await body(BudgetSetting))),
    'POST /budgets/:id/remove': ({ store, id }) => done(removeBudget(store, id)),
    'GET /channels': async () => ({
      channels: await describeChannels(context),
      jobFailures: await listJobFailures(context.sql),
    }),
    'POST /channels': async ({ store, body }) =>
      addChannel({ ...store, policy: context.policy }, await body(NewChannel)),
    'POST /channels/:id/test': async ({ id }) => ({
      problem: await (await import('./send.ts')).testChannel(context, id),
    }),
    'POST /channels/:id/remove': ({ store, id }) => done(removeChannel(store, id)),
  }
}
