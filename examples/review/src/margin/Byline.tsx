import { colourOf, initials, when } from "../wording";

interface Props {
  author: string;
  date: string;
  isAgent?: boolean;
  clause?: string;
}

export function Byline({ author, date, isAgent, clause }: Props) {
  return (
    <header>
      <span className="avatar" style={isAgent ? undefined : { background: colourOf(author) }} aria-hidden>
        {initials(author)}
      </span>
      <bdi>{author}</bdi>
      <time dateTime={date}>{when(date)}</time>
      {clause && <span className="clause">{clause}</span>}
    </header>
  );
}
