// `npm test`: prepares the clone, then runs Biome, tsc and vitest, and ends with one line of totals.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync } from 'node:fs'

const report = 'node_modules/.vitest-report.json'

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {boolean}
 */
function passes(command, args) {
  return spawnSync(command, args, { stdio: 'inherit' }).status === 0
}

if (!passes(process.execPath, ['scripts/prepare.js', 'test'])) process.exit(1)
rmSync(report, { force: true })
const checks = [passes('biome', ['ci', '--error-on-warnings']), passes('tsc', [])]
const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`]
const suitePassed = passes('vitest', ['run', ...reporters, ...process.argv.slice(2)])

const { numPassedTests = 0, numFailedTests = 0 } = existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')) : {}
// A failed check, or a suite that broke outside any test, counts as a failure too.
const failed = Math.max(numFailedTests, suitePassed ? 0 : 1) + checks.filter((passed) => !passed).length
console.log(`${numPassedTests} passed, ${failed} failed`)
process.exit(failed ? 1 : 0)
