/** The address's `offset`, or 0 if it has none that makes sense. */
export const offsetOf = (params) => (/^\d{1,9}$/.test(params.offset) ? Number(params.offset) : 0);
