const goods = ["Cutting boards", "Spoons", "Stools"];

export default function App() {
  return (
    <main>
      <h1>Corner Workshop</h1>
      <ul>
        {goods.map((name) => (
          <li key={name}>{name}</li>
        ))}
      </ul>
    </main>
  );
}
