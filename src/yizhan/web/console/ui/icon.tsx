const ICONS: Record<string, string> = {
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M8 8h8v8H8z",
  attach: "M20 11l-8.5 8.500a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.700L9.5 17a1.7 1.7 0 0 1-2.4-2.400L15 7",
  file: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  branch: "M7 4v16M7 14c0-4 10-2 10-9M14 7l3-3 3 3",
  history: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5l3 2",
  theme: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 3v18M12 8l7-1M12 12h9M12 16l7 1",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  check: "M5 12l5 5 9-10",
  back: "M14 6l-6 6 6 6",
  forward: "M10 6l6 6-6 6",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l4 4",
  upload: "M12 16V4M7 9l5-5 5 5M4 20h16",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  folder: "M3 6h6l2 2h10v11H3z",
  bell: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4",
  play: "M8 5l11 7-11 7z",
};

/** `name` is one of the above, or path data on a 24 by 24 grid. */
export const Icon = ({ name }: { name: string }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={ICONS[name] ?? name} />
  </svg>
);
