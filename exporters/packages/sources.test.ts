import { expect, test } from 'vitest'
import { parseGitSource } from './sources.ts'

test.each([
  ['git:git.example/team/repo', 'https://git.example/team/repo', 'HEAD'],
  ['git:git.example/team/repo@feature/x', 'https://git.example/team/repo', 'feature/x'],
  ['git:git@git.example:team/repo@v1', 'git@git.example:team/repo', 'v1'],
  ['ssh://git@git.example/team/repo', 'ssh://git@git.example/team/repo', 'HEAD'],
  ['git://git.example/repo@v1', 'git://git.example/repo', 'v1'],
  ['git:https://git.example/repo.git@v1', 'https://git.example/repo.git', 'v1'],
])('%s is understood', (source, url, ref) => expect(parseGitSource(source)).toEqual({ url, ref }))

test.each(['git:--option/x', 'git:git.example/repo@--option', 'git:ext::command'])('%s is refused', (source) => {
  expect(() => parseGitSource(source)).toThrow('A git source is')
})
