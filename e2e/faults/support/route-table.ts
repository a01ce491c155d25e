// Who may call each route, stated apart from the code that decides it. A new route needs its line here.

/** Any link reaches a space's check, and is then refused with 403. A sign-in that lacks the role is too. */
const gates = {
  anyone: {},
  readonly: {
    admits: ['read-only link', 'reviewer link', 'maintainer link'],
    refusal: (name) => (name === 'nothing' ? 401 : 403),
  },
  // A link must come with a sign-in here, and the table's callers have one credential each.
  signedInReviewer: {
    admits: [],
    reaches: 'reviewer link',
    refusal: (name) => (/^(nothing|(reviewer|maintainer) link)$/.test(name) ? 401 : 403),
  },
  signedInMaintainer: {
    admits: [],
    reaches: 'maintainer link',
    refusal: (name) => (/^(nothing|maintainer link)$/.test(name) ? 401 : 403),
  },
  reviewer: { admits: ['reviewer link', 'maintainer link'], refusal: (name) => (name === 'nothing' ? 401 : 403) },
  maintainer: { admits: ['maintainer link'], refusal: (name) => (name === 'nothing' ? 401 : 403) },
  device: { admits: ['device'] },
  reports: { admits: ['device', 'report token'] },
  invite: { admits: ['invite'] },
  login: { admits: ['sign-in link'] },
  member: { admits: ['owner', 'viewer', 'member'] },
  owner: { admits: ['owner'], refusal: (name) => (name === 'viewer' || name === 'member' ? 403 : 401) },
  metrics: { admits: ['metrics token'] },
  doctor: { admits: ['doctor pass'] },
}

const withoutDatabase = `
  GET /  GET /console  GET /diagram  GET /p/:spaceId  GET /s/:spaceId  GET /assets/:name  GET /planhouse.tgz
  GET /openapi.json  GET /config.schema.json  GET /healthz  GET /sign-in  GET /api/console/plan
  GET /api/visitor  GET /api/console/provider  POST /api/console/provider/start  POST /api/console/provider/finish`

const routesOf = (text, prefix = '') =>
  Array.from(text.matchAll(/(GET|POST) (\S+)/g), ([, method, path]) => ({
    method,
    path: prefix && path === '/' ? prefix : prefix + path,
  }))
const behind = (gate, prefix, text) => routesOf(text, prefix).map((route) => ({ ...route, gate }))

export const routeTable = [
  ...behind('anyone', '', withoutDatabase).map((route) => ({ ...route, needsNoDatabase: true })),
  // Creating is limited by the caller's address instead.
  ...behind('anyone', '', 'GET /readyz  GET /api/limits  POST /api/spaces  POST /api/spaces/replay'),
  // Its body holds a capability for each space.
  ...behind('anyone', '', 'POST /api/overview'),
  ...behind(
    'readonly',
    '/api/spaces/:spaceId',
    `GET /  GET /latest  GET /changes  GET /events  GET /revisions/:revision  GET /revisions/:revision/comments
    GET /attachments  GET /attachments/:id`,
  ),
  ...behind('signedInMaintainer', '/api/spaces/:spaceId', 'GET /announcement  POST /announcement'),
  ...behind('signedInReviewer', '/api/spaces/:spaceId', 'POST /verdict/withdraw'),
  ...behind(
    'reviewer',
    '/api/spaces/:spaceId',
    `POST /revisions/:revision/comments  POST /comments  POST /comments/:id/state  POST /comments/:id/edit
    POST /comments/:id/delete`,
  ),
  ...behind(
    'maintainer',
    '/api/spaces/:spaceId',
    'POST /revisions  POST /lifecycle  POST /reopen  POST /links  POST /links/:id/revoke  POST /attachments',
  ),
  ...behind('anyone', '', 'POST /api/collector/connect-requests'),
  ...behind('device', '/api/collector', 'POST /uploads  POST /status  POST /forget'),
  ...behind('reports', '/api/reports', 'GET /usage  GET /runs  GET /run  GET /plans'),
  ...behind('metrics', '', 'GET /metrics'),
  ...behind('doctor', '/api/doctor', 'GET /echo  GET /stream  POST /body'),
  ...behind(
    'owner',
    '/api/console',
    `GET /sign-ins  POST /sign-ins/:id/end  GET /audit
    GET /links  POST /links/login  POST /links/invite  POST /links/:id/withdraw
    GET /people  POST /people/:id/rename  POST /people/:id/remove  POST /devices/:id/rename  POST /devices/:id/revoke
    POST /people  POST /people/:id/role  GET /tokens  POST /tokens/:id/revoke  GET /people/:id/spaces
    POST /budgets  POST /budgets/:id/remove  GET /channels  POST /channels  POST /channels/:id/test
    POST /channels/:id/remove
    POST /devices/confirm  POST /projects/:id/rename  POST /projects/clear
    GET /spaces  GET /spaces/:id/links  POST /spaces/:id/freeze  POST /spaces/:id/unfreeze
    POST /spaces/:id/revoke-links  POST /spaces/:id/delete
    GET /exporters  GET /destinations  GET /destinations/:id  POST /destinations  POST /destinations/:id/projects
    POST /destinations/:id/credentials  POST /destinations/:id/names  POST /destinations/:id/change
    POST /destinations/:id/revoke  POST /destinations/:id/test  POST /destinations/:id/resend
    POST /destinations/:id/resume  POST /destinations/:id/dismiss`,
  ),
  // These come last, because they use up what they admit.
  ...behind('member', '/api/console', 'POST /connect-requests/find  POST /connect-requests/confirm'),
  ...behind('member', '/api/console', 'GET /runs  GET /run  GET /plans'),
  ...behind('owner', '/api/console', 'GET /subscriptions  POST /subscriptions'),
  ...behind('member', '/api/console', 'GET /me  GET /budgets  GET /report  GET /projects  POST /sign-out'),
  ...behind('invite', '/api/collector', 'POST /connect'),
  ...behind('login', '/api/console', 'POST /sign-in'),
]

export const nameOf = ({ method, path }) => `${method} ${path}`
export const someoneAdmitted = ({ gate }) => gates[gate].admits?.[0] ?? gates[gate].reaches ?? 'nothing'

/** 401, 403 or "admitted". */
export function verdictFor({ gate }, credential) {
  const { admits, refusal = () => 401 } = gates[gate]
  return !admits || admits.includes(credential) ? 'admitted' : refusal(credential)
}
