import fc from 'fast-check'
import { expect, test } from 'vitest'
import { claudeSetup } from '../claude/setup.ts'
import { withoutValue, withValue } from './json.ts'

const installation = { command: ['/bin/node', '/My tools/planhouse.js'], options: [], env: {} }
const [, hook] = claudeSetup(installation, { CLAUDE_CONFIG_DIR: '/claude' })

test('adding the hook keeps every other setting, and removing it gives back the same characters', () => {
  const groups = fc.array(
    fc.record({ matcher: fc.string(), hooks: fc.constant([{ type: 'command', command: 'say done' }]) }),
    { minLength: 1, maxLength: 2 },
  )
  const hooks = fc.dictionary(fc.constantFrom('PreToolUse', 'PermissionRequest', 'Stop'), groups, { minKeys: 1 })
  const settings = fc.record({ hooks, model: fc.string(), other: fc.jsonValue() }, { requiredKeys: ['model'] })
  fc.assert(
    fc.property(settings, fc.constantFrom('', '  ', '\t'), (value, indent) => {
      const before = JSON.stringify(value, null, indent)
      const added = hook.add(before)
      expect(JSON.parse(added).hooks.PermissionRequest.at(-2).hooks[0].command).toBe(
        "/bin/node '/My tools/planhouse.js' hook",
      )
      expect(added).toBe(JSON.stringify(JSON.parse(added), null, indent))
      expect(hook.add(added)).toBe(added)
      expect(hook.remove(added)).toBe(before)
    }),
    { numRuns: 20 },
  )
})

test('comments, trailing commas and lines that were laid out by hand stay', () => {
  const before = '// Mine\n{\n  "allow": ["a",   "b"], // why\n}\n'
  const added = withValue('f', before, ['servers', 'planhouse'], 1)
  expect(added).toContain('"allow": ["a",   "b"],\n')
  expect(withoutValue('f', added, ['servers', 'planhouse'])).toBe(before)
})

test("a user's own hook in the same group outlives Planhouse's", () => {
  const group = (...commands) => ({ matcher: 'ExitPlanMode', hooks: commands.map((command) => ({ command })) })
  const before = JSON.stringify({ hooks: { PreToolUse: [group('planhouse hook', 'notify')] } })
  expect(JSON.parse(hook.remove(before))).toEqual({ hooks: { PreToolUse: [group('notify')] } })
})

test('a setting of the wrong kind is refused by name', () => {
  expect(() => hook.add('{"hooks": {"PreToolUse": {}}}')).toThrow('"hooks.PreToolUse" must be a list')
  expect(() => hook.add('{"hooks": null}')).toThrow('"hooks" must be an object')
})
