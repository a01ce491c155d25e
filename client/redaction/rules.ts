// The rules. To add one, write its pattern and examples, with each secret between « and »: a test runs them all.
// A pattern sees the text without its printing (printing.ts). To keep the time linear, it must either bound a
// repetition or consume what the repetition passed over.
import type { Grade } from './values.ts'

interface Rule {
  pattern: RegExp
  /** The least grade at which a value is a secret here. */
  takes: Grade
  /** `…` stands for 36 random letters and digits. */
  examples: string[]
}

/** Finds a secret by its own form or by the command around it. The group `value` is the secret. */
export interface Form extends Rule {
  kind: string
  /** If the group is a block of lines, this finds each value in it. */
  each?: RegExp
}

const { raw } = String
const anywhere = (source: string, flags = ''): RegExp => new RegExp(source, `dgm${flags}`)
const afterName = (source: string): RegExp => new RegExp(source, 'iy')

const keyPrefixes = raw`[sr]k_(?:live|test)_|whsec_|sk-|gsk_|xai-|pplx-|hf_|r8_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|gl(?:sa|c)_|npm_|pypi-|dckr_pat_|do[opr]_v1_|hv[sbr]\.|sbp_|sb_secret_|tskey-|ATATT|AGE-SECRET-KEY-|xox[a-z][.-]|xapp-|AIza|ya29\.|GOCSPX-|SG\.|lin_api_|shp(?:at|ca|pa|ss)_|ops_|ntn_|figd_|sntry[su]_|dp\.(?:st|pt)\.|PMAK-|vc[piark]_`
const pemEdge = raw`[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}`
const pemGap = raw`[\s"',+]{1,40}`
const pemLines = raw`[A-Za-z\d/][\w+/=]{15,4096}(?:${pemGap}[\w+/=]{16,4096}){0,400}(?:${pemGap}[\w+/=]{1,15}(?=${pemGap}----))?`
const headerSign = raw`["'\`]?\]?[ \t]{0,8}(?:=>|[:=]|(?<=["'\`]),)[ \t]{0,40}(?:\[\s{0,40})?["'\`]?`
// The options between a command and its password, also on lines that a backslash continues.
const options = raw`(?:.|(?<=\\)\n){0,200}?`
const argument = raw`(?<quote>["']?)(?<value>(?<=["']).{1,200}?(?=\k<quote>(?![^\s;,)]))|[^\s"'\`]\S{0,200}?(?=["'\`]?(?!\S)))`
const pem = (edge: string): string => `-----${edge} RSA PRIVATE KEY-----`

export const forms: Form[] = [
  {
    kind: 'private key',
    pattern: anywhere(raw`BEGIN ${pemEdge}(?:\s{1,40}[\w-]{1,20}: .{1,80}){0,4}[\s"',+]{0,40}(?<value>${pemLines})`),
    takes: 'none',
    examples: [`${pem('BEGIN')}\n«…\nAb==»\n${pem('END')}`, `${pem('BEGIN')}\n«…»\n[output cut]`],
  },
  {
    kind: 'private key',
    pattern: anywhere(raw`END ${pemEdge}(?<=(?<value>${pemLines})${pemGap}-{4,5} ?END ${pemEdge})`),
    takes: 'none',
    examples: [`«…\n…»\n${pem('END')}`],
  },
  {
    kind: 'provider key',
    pattern: anywhere(
      raw`(?<!(?<!%[\dA-F]|\\)[A-Za-z\d])(?<value>(?:${keyPrefixes})(?=[\w-]{0,40}?(?:[a-z][A-Z\d]\w{5}|\d[A-Za-z]\w{5}))[\w-]{8}[\w-]*(?:\.[\w-]{16,200})?|A[KS]IA[A-Z\d]{12}[A-Z\d]*)`,
    ),
    takes: 'plain',
    examples: ['«ghp_…» and not hf_hub_download or sk-learn-pipeline', 'q=%22«sk-…»%22'],
  },
  {
    kind: 'JWT',
    pattern: anywhere(
      raw`(?<![\w-]{3}(?<!%\w\w))(?<value>eyJ[\w-]{7,2000}\.(?:eyJ[\w-]*|[\w-]{0,2000}(?=\.[\w-]))(?:\.[\w-]+){0,3})`,
    ),
    takes: 'none',
    examples: ['sent «eyJ….eyJ….…».'],
  },
  {
    kind: 'link secret',
    pattern: anywhere(
      raw`(?:(?:#|%23)(?:key|cap|token)|(?:&|&amp;|%26)cap)\\?(?:=|%3D)(?<value>[\w\\-]{16}[\w\\-]*)`,
      'i',
    ),
    takes: 'none',
    examples: ['/p/1#key=«…»&cap=«…»&role=reviewer', '/p/1%23key%3D«…»%26cap%3D«…»'],
  },
  {
    kind: 'URL password',
    pattern: anywhere(raw`://[^\s/:"'<>]{0,128}:(?!\d{1,5}[/?"'])(?<value>[^\s/"]{1,2048}|[^\s@]{1,128})@(?=[\w[$/{])`),
    takes: 'plain',
    examples: ['redis://:«p@ss:w0rd»@cache:6379', 'amqp://ada:«ab/cd+ef»@queue http://localhost:5173/@vite/client'],
  },
  {
    kind: 'URL secret',
    pattern: anywhere(
      raw`(?:://(?=[\w-]{20,256}(?::[\w-]{0,20})?@)|hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot)(?<value>[\w/-]{8}(?:[\w/-]|(?<=bot\d+):){8,200})`,
    ),
    takes: 'mixed',
    examples: ['https://«…»@example.com/shop.git', 'https://hooks.slack.com/services/«T0/B0/…»'],
  },
  {
    kind: 'Authorization header',
    pattern: anywhere(
      raw`authorization${headerSign}(?:(?:bearer|basic|token|bot|api-?key) +|[a-z][\w-]{1,24} (?=\w+=[\w"]|[\w+/=-]{15})|(?=[^\s(]{0,20}\d))(?<value>\w{1,30}=[\w"].{0,2000}|[^\s"'\`]\S{0,8192}?(?=["'\`]?[,;.)\]}]{0,3}(?!\S)|["'\`][,}\]]))`,
      'i',
    ),
    takes: 'plain',
    examples: [
      'Authorization: Bearer «abc»',
      `setHeader('Authorization', 'Token «…»')`,
      'Authorization: Hawk «id=1, mac="abc"»',
    ],
  },
  {
    kind: 'cookie',
    pattern: anywhere(
      raw`(?:cookies?${headerSign}|(?:--cookie |curl\b${options} -b )["']?)(?<value>[\w.%-][\w.%[\]-]{0,80}=(?![>=$\s{<])(?:["'],\s{0,40}["'](?=[\w.%-]{1,80}=)|"[^\s";]{1,4096}"|[^\n"'\`]){1,8192})`,
      'i',
    ),
    takes: 'none',
    examples: ['Cookie: «a=1; sid="…"»\nHost: a', `curl -b '«sid=…»' example.com`],
  },
  {
    kind: 'cookie',
    pattern: anywhere(
      raw`(?:(?:Added|Replaced) cookie [^\s=]{1,80}="|\t(?:TRUE|FALSE)\t\d{1,12}\t\S{1,80}\t|"value": ?"(?=[^\s"]{1,4096}",\s{0,40}"domain"))(?<value>[^\s"]+)`,
    ),
    takes: 'mixed',
    examples: ['.example.com\tTRUE\t/\tTRUE\t0\tsid\t«…»', '{"name": "sid", "value": "«…»", "domain": "example.com"}'],
  },
  {
    kind: 'password in a command',
    pattern: anywhere(
      raw`(?:\b(?:mysql\w*|mariadb)\b${options} -p|\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc|registry) login)\b${options} -p ?|\bsqlcmd${options} -P ?|\bredis-cli${options} -a |\bldap\w+${options} -w |\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,80} |\becho (?:-n )?(?=\S{1,200} \|.{1,200}(?:--password-stdin|--with-token|sudo -S)))${argument}`,
    ),
    takes: 'plain',
    examples: ['mysql -u root -p«swordfish» shop', 'echo «swordfish» | docker login --password-stdin'],
  },
  {
    kind: 'password after a user',
    pattern: anywhere(
      raw`(?:\bcurl\b${options} (?:-u ?|--user[ =])["']?[^\s:]{0,80}:|:(?:543\d|6432|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:|:(?=[^\s:]{1,128}@tcp\()|-pass(?:in|out)? pass:)(?<value>\S{1,200}?)(?=["'\`]?(?!\S)|@tcp\()`,
    ),
    takes: 'plain',
    examples: [
      'curl -u ada:«swordfish» example.com',
      'db:5432:shop:app:«swordfish»',
      'ada:«swordfish»@tcp(db:3306)/shop',
    ],
  },
  {
    kind: 'password in a statement',
    pattern: anywhere(
      raw`(?:\bidentified (?:with \w+ )?by |\b(?:user|role|with|login|encrypted) (?:\S{1,64} )?password |auth(?:=|\b)\([^\s,]{1,80}, ?)(?=["'])${argument}`,
      'i',
    ),
    takes: 'plain',
    examples: [`create user app identified by '«swordfish»';`, 'get(url, auth=("ada", "«swordfish»"))'],
  },
  {
    kind: 'Kubernetes Secret',
    // The kind stands above the data in a manifest, and below it in what `kubectl get` prints.
    pattern: anywhere(
      raw`\b(?:data|stringData)"?:(?: \{)?(?=\n)(?<=^(?<indent>.{0,40}?)"?\w+"?:(?: \{)?)(?:(?<=kind"?: "?Secret\b(?:(?!kind"?:|---)[^]){0,2000})|(?=(?:(?!kind"?:|---)[^]){0,20000}kind"?: "?Secret\b))(?<value>(?:\n\k<indent> .*){1,500})`,
    ),
    each: /^ +"?[\w.-]+"?: +["']?(?<value>.+?)["']?,?$/dgm,
    takes: 'plain',
    examples: ['kind: Secret\ndata:\n  DATABASE_URL: «…»\ntype: Opaque', 'data:\n  a: «YWRh»\nkind: Secret'],
  },
  {
    kind: 'password in a statement',
    pattern: anywhere(
      raw`\binsert into \S{1,80} ?\([^()]{0,400}?pass[^()]{0,400}\)\s{1,40}values\b(?<value>[^;]{1,8192})`,
      'i',
    ),
    each: /'(?<value>[^']*)'/dg,
    takes: 'mixed',
    examples: [`insert into users (name, password) values ('ada', '«hunter22»');`],
  },
  {
    kind: 'listed secret',
    pattern: anywhere(
      raw`^(?<indent> {0,40})(?:secrets|passwords|credentials|tokens):(?<value>(?:\n\k<indent> .*){1,100})`,
    ),
    each: /^ +[\w.-]+: +["']?(?<value>\S+?)["']?$/dgm,
    takes: 'mixed',
    examples: ['secrets:\n  webhook: «hunter22»\n  file: ./db.txt'],
  },
  {
    kind: 'secret file',
    pattern: anywhere(
      raw`^[\w@./-]{0,200}\.(?:env(?!\.(?:example|sample|template))(?:\.\w+)?[:-](?:\d+[:-])?(?:export )?\w+=["']?|key:(?:\d+:)?(?! ))(?<value>.+?)["']?$`,
    ),
    takes: 'plain',
    examples: ['./.env:3:MAILER=«swordfish»', 'config/master.key:«…»'],
  },
]

// What may close a name: a quote, a bracket or Markdown's emphasis.
const close = raw`["'\`”]?\]?\*{0,2}`
const sign = raw`(?:=>|[:?]=|:-(?<=\{\w+:-)|=(?![=>~])|:(?!:)\*{0,2}|%3D)`
const field = raw`[\s,{]{1,80}"?(?!name|key)\w{1,30}"? {0,20}[:=] ?(?:"[^"\n]{0,200}"|[\w.-]{1,80})`

/** The ways in which a secret's name marks a value. A pattern starts where the name ends, and ends at the value. */
export const markings: Rule[] = [
  {
    // A name and a value in fields of their own, or an object that describes the value.
    pattern: afterName(
      raw`(?:(?<=(?:name|key)\W{1,5}[\w./-]{1,120})["']?|${close}(?::? ?(?=\{)|:(?=\n)))(?:${field}){0,5}?[\s,{>]{1,80}["']?(?:(?:parameter)?value|default|secretstring)["']? {0,20}[:=] {0,20}`,
    ),
    takes: 'plain',
    examples: [
      '- name: DB_PASSWORD\n  value: «swordfish»',
      'Name:   smtp-password\nValue:  «swordfish»',
      '{"db_password": {"sensitive": true, "value": "«swordfish»"}}',
      '<add key="ApiKey" value="«swordfish»" />',
    ],
  },
  {
    // An assignment, whose name may have a type and whose value may have a YAML anchor.
    pattern: afterName(
      raw`${close}(?:(?:: ?| )&?str(?:ing)?(?= ?=))?[ \t]{0,80}${sign}[ \t]{0,40}(?:(?:&\w{1,30}|!!str) )?`,
    ),
    takes: 'plain',
    examples: [
      'PGPASSWORD=«swordfish» psql',
      `const apiKey: string = '«swordfish»'`,
      'password: «x9(Kp2»',
      '**Password:** `«swordfish»`',
    ],
  },
  {
    // An indented value below its name, as YAML allows and as a formatter wraps a long string.
    pattern: afterName(raw`${close} ?${sign} ?(?:[|>][+-]?)?\n[ \t]{1,80}(?=[^\s:]{1,4096}(?:\n|$))`),
    takes: 'plain',
    examples: ['password:\n  «swordfish»\nuser: ada', 'token: |\n  «…»\n', `const token =\n  '«…»'`],
  },
  {
    // A value alone below a label, a heading or a prompt.
    pattern: afterName(
      raw`(?: [\w()-]{1,20}){0,5}${close}(?: ?${sign})? ?["']?\n\s{0,80}(?:\`{3}\w{0,10}\n)?(?=\S{1,4096}(?:\n|$))(?![a-z_-]+[=:])`,
    ),
    takes: 'mixed',
    examples: ['API key:\n«hunter22»', '## Admin password\n\n```\n«hunter22»\n```'],
  },
  {
    // An option of a command. To container tools, `--secret` takes a name.
    pattern: afterName(
      raw`(?<=(?:^|[\s"'])-[\w-]{1,60})(?<!--secret)(?: |["'], ?\n? {0,40}(?=["']))(?!["']?-{1,2}[a-z]+\b)`,
    ),
    takes: 'plain',
    examples: ['login --password «swordfish» --user ada', `keytool -storepass '«swordfish»'`],
  },
  {
    // A default, a setter, or an element of XML.
    pattern: afterName(
      raw`(?:(?<=env\W{1,2}\w+)["']?[)\]]?(?: (?:\|\||\?\?|or)|,) |(?<=\b(?:set|with)\w+)\(| (?:--body|-b) )(?=["'])|(?<=<[\w:-]+)>(?=[^\n]{1,200}</)|</key>\s{0,40}<string>`,
    ),
    takes: 'plain',
    examples: [
      `process.env.TOKEN || '«swordfish»'`,
      'db.setPassword("«swordfish»")',
      '<password>«swordfish»</password>',
    ],
  },
  {
    // A label with a few more words, or a row of two columns.
    pattern: afterName(
      raw`(?: (?:for|of|on|to)(?: [\w@.'-]{1,40}){1,4}| \([\w ]{1,30}\))${close}: |(?<=(?:^|\n) {0,8}[\w.-]+)(?: {2,80}|\t)(?=\S\S{0,200}(?:\n|$))`,
    ),
    takes: 'plain',
    examples: ['Password for staging: «swordfish»', 'Key         Value\npassword    «swordfish»'],
  },
  {
    // A sentence, a row of a table, a comparison, or the next word or argument.
    pattern: afterName(
      raw`(?: [\w@.'-]{1,40}){0,6}? (?:is|was|to|be)(?: now)?:? |${close}(?: {0,80}[|│] {1,80}|(?:, ?| [!=]==? )(?=["'])| {1,80})`,
    ),
    takes: 'mixed',
    examples: ['The API key for staging is «hunter22».', '| DB_PASSWORD | «hunter22» |', 'ENV API_TOKEN «hunter22»'],
  },
]
