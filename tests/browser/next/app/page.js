'use client';
import * as fourlane from 'fourlane';
import * as linalg from 'fourlane/linalg';
import { createElement, useEffect, useState } from 'react';
import { solve } from '../compute.mjs';

export default function Page() {
  const [outcome, setOutcome] = useState();
  useEffect(() => {
    solve(fourlane, linalg, { threads: 2 }).then(setOutcome, ({ name, message }) => setOutcome({ name, message }));
  }, []);
  return outcome ? createElement('output', null, JSON.stringify(outcome)) : null;
}
