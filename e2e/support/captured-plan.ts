// The Plan, secrets and comments in the recorded traffic of wld and RunWield's page.
import capture from '../fixtures/wld-capture.json'

export { capture }
export const [capturedSpace] = capture.spaces

/** Each stored ciphertext, with the `plaintext` that it was recorded to hold. */
export const vectors = capture.plaintexts.map((entry) => {
  const sent = JSON.parse(capture.exchanges.find(({ n }) => n === entry.exchange).request.body)
  return { ...entry, ciphertext: sent.ciphertext ?? (sent.initialRevision ?? sent).payloadCiphertext }
})

export const capturedPlans = vectors.filter(({ kind }) => kind === 'plan')
export const capturedComments = vectors.filter(({ kind }) => kind === 'comment')
