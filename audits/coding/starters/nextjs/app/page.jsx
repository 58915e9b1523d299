export default function Home() {
  return (
    <main>
      <h1>Corner Workshop</h1>
      <p>Cutting boards, spoons and stools from local timber.</p>
    </main>
  );
}
