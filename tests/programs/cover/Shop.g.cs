namespace Shop;

public static class Table
{
    public static int Rows() => 5;
}
