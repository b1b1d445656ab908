# A lab's two servers and six desktops, on a morning when things go wrong.
nodes:
  server: {count: 2, cores: 4, speed: 1.5, link: 110M}
  desktop: {count: 6, cores: 2, link: 11M}

tasks:
  # A coupled computation: each strip needs its neighbours' files from the step before.
  flow: {width: 12, steps: 10, coupling: 3, work: 10s, spread: 0.2, data: 8M, deadline: 4m}
  # Three bags of independent subtasks, a minute apart.
  render: {at: 20s, count: 3, every: 1m, width: 30, work: 15s, spread: 0.5, data: 4M, deadline: 2m}

events:
  - {at: 30s, machine: desktop-1, speed: 0.25} # Its owner is back.
  - {at: 1m, machine: server-2, down: 45s}
  - {at: 90s, machine: desktop-4, down: forever}
  - {at: 2m, machine: desktop, link: 4M} # A backup clogs the floor's network.
