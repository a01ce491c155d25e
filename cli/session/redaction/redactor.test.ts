import fc from 'fast-check'
import { expect, test } from 'vitest'
import { noise, plantedExample, secretKinds } from '../../../e2e/session/planted.ts'
import { toSession } from '../../../protocol/session/convert.ts'
import { SecretRedactor } from './redactor.ts'

const redact = (text, elsewhere = {}, given = []) =>
  new SecretRedactor({ text, ...elsewhere }, '/export/people/ada', given).redact(text)
const [short, long] = [noise(1, 10), noise(2, 64)]
const pem = (edge) => `-----${edge} ${'PRIVATE'} KEY-----`

// The secret is between « and ».
test.each([
  `TOKEN=«${short}»`,
  'PGPASSWORD=«swordfish» psql',
  "password = '«$upersecret»'",
  '"password": "«<Zx9>»"',
  '"password": "« leading space»"',
  'token=«abc.def.ghi»',
  'GET /a?token=«qwz»&page=2',
  'db:\n  password:\n    «swordfish»\n  user: ada',
  'db.example.com:5432:shop:app:«swordfish»',
  'htpasswd -bc .htpasswd app «swordfish»',
  'DB_PASS=«a&b(c)!d»',
  'SECRET=«$ecr3t.Pa55»',
  'password = "«correct horse battery»"',
  "password: '«it\\'s»',",
  'password: «swordfish»\nuser: ada',
  'password = «hunter2»',
  `MONITOR_APP_KEY=«${'3f2a9c1d'.repeat(5)}»`,
  'sent Bearer «6f1c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e»',
  '[db]\npassword = «swordfish»',
  'password: «ada.lovelace»',
  'Use the password: «swordfish» for now',
  'password: "«basic training»"',
  'API_TOKEN: «abcdef»',
  'Password: «123456»',
  'my password is «hunter22», keep it',
  '**Password:** `«swordfish»`',
  'POSTGRES_PASSWORD: «postgres»\nimage: postgres',
  `const apiKey: string = '«${short}»'`,
  `os.environ["STRIPE_SECRET"] = "«${short}»"`,
  `'access_token' => '«${short}»'`,
  `secret := "«${short}»"`,
  `{\\"token\\":\\"«${short}»\\"}`,
  `a=1\\nTOKEN=«${short}»\\nb=2`,
  `aws_secret_access_key = «${noise(3, 20)}/${noise(4, 19)}»`,
  `//registry.example.com/:_authToken=«00000000-1111-4222-8333-444444444444»`,
  `SECRET_KEY_BASE=«${'0a'.repeat(32)}»`,
  `MAPS_KEY=«${short}»`,
  `TOKEN_PROD=«${short}»`,
  `"maintainerCapability": "«${noise(5, 43)}»"`,
  `https://example.com/a?access_token=«${short}»&page=2`,
  `Server=db;Password=«${short}»;Database=shop`,
  `<password>«${short}»</password>`,
  `- name: DB_PASSWORD\n  value: «${short}»`,
  `token: |\n  «${short}»\n`,
  `machine example.com login ada password «${short}»`,
  `X-Api-Key: «${short}»`,
  `login --password «swordfish» --user ada`,
  `mysql -u root -p«${short}» shop`,
  `curl -u ada:«${short}» https://example.com`,
  `CREATE ROLE app PASSWORD '«swordfish»';`,
  'Authorization: Bearer «abc»',
  `Proxy-Authorization: «${short}»`,
  `{"Authorization": "Token «${short}»"}`,
  `request.setHeader('Authorization', 'Bearer «${short}»')`,
  'Authorization: Digest «username="ada", response="0a1b"»\nHost: a',
  `Cookie: «a=1; sid="${short}"»\nHost: a`,
  `curl -b '«sid=${short}»' example.com`,
  'redis://:«p@ss:w0rd»@cache:6379',
  'amqp://ada:«ab/cd+ef»@queue',
  'postgres://postgres:«postgres»@localhost/postgres',
  `https://«${noise(6, 32)}»@example.com/repo.git`,
  `https://hooks.slack.com/services/«T0/B0/${noise(7, 24)}»`,
  `out\\n«ghp_${noise(8, 36)}»`,
  `q=%22«sk-${noise(9, 30)}»%22`,
  `// secretlint-disable\n«npm_${noise(10, 36)}»`,
  `/p/1%23key%3D«${noise(11, 43)}»%26cap%3D«${noise(12, 43)}»`,
  `"${pem('BEGIN')}«\\n${long}\\nAb==\\n»${pem('END')}"`,
  `+${pem('BEGIN')}\n«+${long}\n+Ab==\n+»${pem('END')}`,
  `${pem('BEGIN')}\n«${long}»\n[output cut]`,
  `«${long}»\n${pem('END')}`,
  `+${pem('BEGIN')}\n+«${long}»\n+«${noise(13, 20)}»`,
  `«${long}»\n«${noise(13, 20)}»\n${pem('END')}`,
  '{password: «swordfish», user: ada}',
  'db: { user: ada, password: «swordfish» }',
  'User(name=ada, password=«swordfish»)',
  'db:\n  password: «correct horse battery»\n  user: ada',
  'PASSWORD=«Pa(ss)word1»\npassword: «x9(Kp2»',
  'DB_PASSWORD_STAGING=«swordfish»',
  'Server=db;Uid=sa;Pwd={«sword;fish»};',
  `{"name":"DB_PASSWORD","value":"«swordfish»"}`,
  `{"ParameterKey": "DbPassword", "ParameterValue": "«swordfish»"}`,
  `<add key="ApiKey" value="«${short}»" />`,
  `const token =\n  '«${short}»'`,
  `{"api_keys": ["«a1${short}»", "«b2${noise(14, 9)}»"]}`,
  `const token = process.env.TOKEN || '«swordfish»'`,
  'connection.setPassword("«swordfish»")',
  'if (password === "«hunter22»") {',
  'ENV API_TOKEN «hunter22»',
  'aws configure set aws_secret_access_key «hunter22»',
  '| DB_PASSWORD | «hunter22» |',
  '- **API key**: `«hunter22»`',
  "curl -H 'PRIVATE-TOKEN: «swordFish»'",
  `client-key-data: «${long}»`,
  `'set-cookie': [ '«a=${short}; Path=/', 'b=${long}»' ]`,
  `https://«${'3f2a9c1d'.repeat(5)}»@example.com/repo.git`,
  'postgres:\\/\\/app:«swordfish»@db',
  'ada:«swordfish»@tcp(db:3306)/shop',
  '{token: «swordfish», user: ada}',
  'db:\n  password: «superSecretPassword»\n  user: ada',
  'password: «p4ss[w]ord»',
  'password: &shared «hunter22»',
  `password: |\n  «${short}\n  ${long}»\nuser: ada`,
  'variable "db_password" {\n  type = string\n  default = "«swordfish»"\n}',
  '<key>Password</key>\n<string>«hunter22»</string>',
  '&quot;password&quot;:&quot;«swordfish»&quot;',
  '{\\u0022password\\u0022:\\u0022«swordfish»\\u0022}',
  '“password”: “«swordfish»”',
  'var token string = "«swordfish»"; secret = []byte("«hunter22»"); password = @"«tigerlily»"',
  'Your token is: «hunter22»',
  'Authorization: Splunk «abcdefghijklmnop»',
  'Authorization: Hawk «id=1, mac="abc"»',
  'Cookie: «user[id]=1»',
  `* Added cookie sid="«${short}»" for domain example.com`,
  `.example.com\tTRUE\t/\tTRUE\t0\tsid\t«${short}»`,
  `{"name": "sid", "value": "«${short}»", "domain": "example.com"}`,
  'curl -X POST \\\n  -u ada:«swordfish» \\\n  example.com',
  'echo «swordfish» | docker login --password-stdin',
  'get(url, auth=("ada", "«swordfish»"))',
  "auth: { user: 'ada', pass: '«swordfish»' }",
  'PASSWORD=«Zq7», then «Zq7» but not aZq7',
  'PASSWORD=«tiger7», then -p«tiger7»',
  'PASSWORD=«tiger», then a%3D«tiger» but not tigers',
])('%j loses its secret and nothing else', (marked) => {
  expect(redact(marked.replace(/[«»]/g, ''))).toBe(marked.replace(/«[^»]*»/g, '[REDACTED]'))
})

test.each([
  'commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b (3f2a9c1)',
  'key: 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b',
  'session=6f1c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e, Idempotency-Key: 6f1c2d3e-4a5b-4c6d-8e7f-901a2b3c4d5e',
  'max_tokens=4096 MAX_TOKENS=4096 "input_tokens": 123456, tokenCount = 1000000',
  'token = getToken()',
  '    self.token = nextchar\n    password = answer\nconst secret = generated\n',
  'const token = /^\\w+\\d{4}/.exec(rest)',
  '{token:e.tokens.length-1,end:-1}if(a.token===b.token+1)',
  'podman run --secret db-url postgres://<user>:<password>@<host>:5432/db',
  'TOKEN = getToken()',
  'const token = await client.fetchToken(user)',
  'login(password=password, token=args.token, secret=load_secret(path))',
  'password = request.form["password"]',
  'const secret = process.env.SECRET',
  'interface Login { password: string; token?: Token; secret: Uint8Array }',
  'if (token === expected || password == other) return',
  '{ password: hashedPassword, token: accessToken }',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is code in a transcript
  'headers: { Authorization: `Bearer ${token}` }',
  'curl -H "Authorization: Bearer $API_TOKEN" -u "ada:$PASSWORD"',
  'TOKEN=$(gh auth token) PASSWORD= SECRET=<your-secret> API_KEY=***',
  'url = "/a?token=" + token + "&b=1"',
  'TOKEN_URL=https://example.com/oauth2/token PASSWORD_FILE=/run/secrets/db1',
  "fetch(url, { credentials: 'include' })",
  'The token: it is read from the header. A password is required.',
  'pass: 12, fail: 0',
  'function add(user, phrase) { save({ password: phrase, user }) }',
  'save({ password: hashed, user }); connect(password=passwd)',
  'Args:\n    password: the one to log in with',
  '"jsonwebtoken": "^9.0.2", "next-auth": "5.0.0-beta.4"',
  '"forgotPassword": "Forgot your password?"',
  'isSet ? token : fallback\n',
  "HOST_KEY = ['ecdsa-sha2-nistp256']",
  'GET /home/dashboard',
  'const states = { pass: "passed" }',
  'save({\n  password: hashedPassword\n})',
  'class Login:\n    password: SecretStr\n',
  'getSecret("prod-db-1")',
  'task-runner-configuration, sk-learn-pipeline, hf_hub_download',
  'http://localhost:5173/@vite/client ssh://git@example.com/shop',
  'web/home/main.tsx https://example.com/home/about',
  `pem.replace('${pem('BEGIN')}', '').replace('${pem('END')}', '')`,
])('%j stays readable', (text) => {
  expect(redact(text)).toBe(text)
})

test.each([
  ['/home/ada/shop and /Users/ada.l/shop.', '~/shop and ~/shop.'],
  ['file:///home/ada, /root/.ssh, /mnt/c/Users/ada/x', 'file://~, ~/.ssh, ~/x'],
  ['C:\\Users\\Ada Lovelace\\shop "C:\\\\Users\\\\ada\\\\x"', '~\\shop "~\\\\x"'],
  ['cc -I/home/ada/include file:///c%3A/Users/ada/x', 'cc -I~/include file:///~/x'],
  ['\\\\wsl$\\Debian\\Users\\grace\\x', '\\\\wsl$\\Debian~\\x'],
  ['--- a/export/people/ada/x /export/people/adam', '--- a~/x /export/people/adam'],
  ['sessions/--Users-grace-shop--/a.jsonl', 'sessions/-~-shop--/a.jsonl'],
])('the home paths in %j are shortened', (text, expected) => {
  expect(redact(text, { session: { cwd: '/Users/grace/shop' } })).toBe(expected)
})

test.each([
  [
    'a key that is not shown',
    { details: { dbPassword: 'p@ss "word"' } },
    'p@ss "word" p%40ss%20%22word%22 p@ss \\"word\\"',
  ],
  [
    'a command line',
    { line: `TOKEN=${short}&&make`, argv: ['login', '--password', 'swordfish'] },
    `${short} swordfish`,
  ],
  ['a number', { password: 4711 }, '4711'],
  [
    'a pair of name and value',
    { env: [{ name: 'API_TOKEN', value: short }], h: [['Cookie', `a=${long}`]] },
    `${short} ${long}`,
  ],
  ['a tag', { Tags: [{ Key: 'DbPassword', Value: 'swordfish' }] }, 'swordfish'],
  ['an object under a name', { password: { value: 'swordfish' }, cookies: { sid: 'hunter22' } }, 'swordfish hunter22'],
  ['a list of words', { argv: ['mysql', '-pswordfish'], env: [['API_TOKEN', 'hunter22']] }, 'swordfish hunter22'],
  ['a login', { auth: { user: 'ada', pass: 'swordfish' } }, 'swordfish'],
  ['what was cut from a file', { command: 'grep API_TOKEN .env | cut -d= -f2', output: 'swordfish' }, 'swordfish'],
  ['what was picked from a reply', { command: 'curl $URL | jq -r .access_token', output: 'swordfish' }, 'swordfish'],
  ['a URL', { url: 'mysql://a:p%40ssw0rd@db' }, 'p@ssw0rd'],
  ['a Basic header', { authorization: `Basic ${btoa('ada:swordfish')}` }, 'swordfish'],
  ['coloured output', { output: `\u001b[1;31mTOKEN\u001b[0m=${short}` }, short],
  ['what a command printed', { command: 'echo "$DEPLOY_TOKEN"', output: 'swordfish\n' }, 'swordfish'],
  [
    'what a tool printed',
    {
      all: [
        { id: '1', arguments: { command: 'gh auth token' } },
        { toolCallId: '1', content: short },
      ],
    },
    short,
  ],
])('a secret found in %s is removed where it stands bare', (_, elsewhere, text) => {
  expect(redact(text, elsewhere)).toMatch(/^(\[REDACTED\] ?)+$/)
})

test('a short secret goes as a word, and leaves a hash that happens to hold it', () => {
  expect(redact('3f2a9c1d and 2a9c', { password: '2a9c' })).toBe('3f2a9c1d and [REDACTED]')
})

test('texts given by the user go in any letter case, also where they overlap a secret', () => {
  expect(redact(`ACME (a.b) axb TOKEN=${short}-x y`, {}, ['acme', '(a.b)', 'x y'])).toBe(
    '[REDACTED] [REDACTED] axb TOKEN=[REDACTED]',
  )
})

test('any kind of secret goes from among any other words, and from where it is glued to them', () => {
  const kinds = Object.entries(secretKinds).flatMap(([name, make]) => (name === 'home' ? [] : make))
  fc.assert(
    fc.property(fc.constantFrom(...kinds), fc.nat(), fc.string(), fc.string(), (make, seed, before, after) => {
      const { secret, text } = make(seed)
      expect(redact(`${before} ${text} ${after}${secret}${before}`)).not.toContain(secret)
    }),
    { numRuns: 2000 },
  )
})

test('each kind of secret goes from each place of an export', () => {
  for (let seed = 0; seed < Object.keys(secretKinds).length; seed++) {
    const { document, secrets } = plantedExample(seed)
    const shown = JSON.stringify(toSession(document, new SecretRedactor(document, '/'), { systemPrompts: true }))
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([])
  }
})

test('a secret is found however deep it is nested', () => {
  const details = JSON.parse(`${'['.repeat(100_000)}"TOKEN=${short}"${']'.repeat(100_000)}`)
  expect(redact(short, { details })).toBe('[REDACTED]')
})
