import { avatarColour, formatTime, initials } from "../format";

interface Props {
  author: string;
  date: string;
  isAgent?: boolean;
  clause?: string;
}

export function CardHeader({ author, date, isAgent, clause }: Props) {
  return (
    <header>
      <span className="avatar" style={isAgent ? undefined : { background: avatarColour(author) }} aria-hidden>
        {initials(author)}
      </span>
      <bdi>{author}</bdi>
      <time dateTime={date}>{formatTime(date)}</time>
      {clause && <span className="clause">{clause}</span>}
    </header>
  );
}
