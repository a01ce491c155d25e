import { homedir } from 'node:os'
import { join } from 'node:path'
import type { JSONPath } from 'jsonc-parser'
import { shellWord } from '../../protocol/team/shell-word.ts'
import type { AgentSetup, Installation, SetupEdit } from '../setup/edit.ts'
import { mcpServerInJson, valueAt, withoutValue, withValue } from '../setup/json.ts'
import { skillIn } from '../setup/skill.ts'
import { claudeHome } from './home.ts'
import { answeringTools } from './plan-hook.ts'

/** When Claude Code runs the hook, and for how many seconds at most. A review may last over a long weekend. */
const triggers = [
  { event: 'PreToolUse', matcher: 'ExitPlanMode', timeout: 60 },
  { event: 'PermissionRequest', matcher: 'ExitPlanMode', timeout: 4 * 24 * 3600 },
  { event: 'PermissionRequest', matcher: answeringTools.join('|'), timeout: 30 },
  { event: 'PostToolUse', matcher: 'ExitPlanMode', timeout: 30 },
]
type Trigger = (typeof triggers)[number]

const ownCommand = /(?:^|[\s/\\])planhouse(?:\.js)?['"]? hook(?: --server \S+)?$/

const inPlanMode = `In plan mode, do not call \`share\` or \`wait\`. Begin the plan file with the front matter \`review: team\`, and ExitPlanMode
does both. When it returns reviewers' feedback, do step 3 and call ExitPlanMode again.`

export const claudeSetup: AgentSetup = (installation, env) => [
  mcpServerInJson(join(env.CLAUDE_CONFIG_DIR ? claudeHome(env) : homedir(), '.claude.json'), installation, {
    type: 'stdio',
  }),
  hookIn(join(claudeHome(env), 'settings.json'), installation),
  skillIn(claudeHome(env), inPlanMode),
]

function hookIn(path: string, installation: Installation): SetupEdit {
  const variables = Object.entries(installation.env).map(([name, value]) => `${name}=${shellWord(value)}`)
  const words = [...installation.command, 'hook', ...installation.options]
  const command = [...variables, ...words.map(shellWord)].join(' ')
  const groupFor = ({ matcher, timeout }: Trigger): object => ({
    matcher,
    hooks: [{ type: 'command', command, timeout }],
  })
  const withHook = (text: string, trigger: Trigger): string => {
    const { event, matcher } = trigger
    const own = ownHooks(path, text, event).find(
      (hook) => valueAt(path, text, [...hook.slice(0, -2), 'matcher']) === matcher,
    )
    if (own) return withValue(path, text, [...own, 'command'], command)
    return withValue(path, text, ['hooks', event, listAt(path, text, ['hooks', event]).length], groupFor(trigger))
  }
  return {
    path,
    part: 'the plan hook',
    shown: triggers.map((trigger) => `${trigger.event}: ${JSON.stringify(groupFor(trigger))}`).join('\n'),
    add: (before) => triggers.reduce(withHook, before),
    remove: (before) => triggers.reduce((text, { event }) => withoutOwnHooks(path, text, event), before),
  }
}

function withoutOwnHooks(path: string, text: string, event: string): string {
  const [own] = ownHooks(path, text, event)
  if (!own) return text
  const isAlone = listAt(path, text, own.slice(0, -1)).length === 1
  return withoutOwnHooks(path, withoutValue(path, text, isAlone ? own.slice(0, -2) : own), event)
}

/** Finds Planhouse's hooks for an event, also those that an earlier installation or the user wrote. */
function ownHooks(path: string, text: string, event: string): JSONPath[] {
  const entriesOf = (keys: JSONPath): JSONPath[] => listAt(path, text, keys).map((_, index) => [...keys, index])
  return entriesOf(['hooks', event])
    .flatMap((group) => entriesOf([...group, 'hooks']))
    .filter((hook) => ownCommand.test(`${valueAt(path, text, [...hook, 'command'])}`))
}

function listAt(path: string, text: string, keys: JSONPath): unknown[] {
  // Asking for the first item refuses a value that is not a list.
  return valueAt(path, text, [...keys, 0]) === undefined ? [] : (valueAt(path, text, keys) as unknown[])
}
